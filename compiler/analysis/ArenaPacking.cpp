#include "compiler/analysis/ArenaPacking.h"

#include "runtime/abi/Kernel.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <vector>

using namespace ingot;

int64_t ingot::alignBuffer(int64_t Free, int64_t Bytes) {
  uint64_t Alignment =
      std::min<uint64_t>(abi::ArenaAlignment, llvm::PowerOf2Ceil(Bytes));
  return static_cast<int64_t>(llvm::alignTo(Free, Alignment));
}

/// Largest first, each at the lowest offset that is free for its whole life.
int64_t ingot::packBuffers(llvm::MutableArrayRef<Buffer> Buffers) {
  auto BySize = llvm::to_vector(llvm::make_pointer_range(Buffers));
  llvm::sort(BySize, [](Buffer *L, Buffer *R) {
    return std::pair(-L->Bytes, L) < std::pair(-R->Bytes, R);
  });

  std::vector<Buffer> ByOffset;
  int64_t Size = 0;
  for (Buffer *New : BySize) {
    New->Offset = 0;
    for (const Buffer &Old : ByOffset) {
      if (Old.Offset >= New->Offset + New->Bytes)
        break;
      if (Old.First <= New->Last && New->First <= Old.Last)
        New->Offset = std::max(New->Offset,
                               alignBuffer(Old.Offset + Old.Bytes, New->Bytes));
    }
    auto After = llvm::partition_point(
        ByOffset, [&](const Buffer &Old) { return Old.Offset <= New->Offset; });
    ByOffset.insert(After, *New);
    Size = std::max(Size, New->Offset + New->Bytes);
  }
  return Size;
}
