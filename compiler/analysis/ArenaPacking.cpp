#include "compiler/analysis/ArenaPacking.h"

#include "runtime/abi/Kernel.h"
#include "llvm/ADT/AddressRanges.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>
#include <utility>
#include <vector>

using namespace ingot;

int64_t ingot::alignBuffer(int64_t Free, int64_t Bytes) {
  uint64_t Alignment = std::clamp<uint64_t>(
      llvm::PowerOf2Ceil(Bytes), LeastAlignment, abi::ArenaAlignment);
  return static_cast<int64_t>(llvm::alignTo(Free, Alignment));
}

namespace {

/// The memory that is taken at each time, as a segment tree over time. Ranges
/// that touch are one, so a buffer passes a stack of others in one jump.
class Occupancy {
public:
  explicit Occupancy(unsigned Times)
      : Leaves(llvm::PowerOf2Ceil(Times)), Nodes(2 * size_t{Leaves}) {}

  /// Gives \p New the lowest offset that is free for its whole life.
  void place(Buffer &New) {
    Inside.clear();
    Around.clear();
    cover(New, 1, 0, Leaves - 1);
    New.Offset = 0;
    for (int64_t Tried = -1; Tried != New.Offset;) {
      Tried = New.Offset;
      for (const Node *Each : Inside)
        pass(Each->Ever, New);
      for (const Node *Each : Around)
        pass(Each->Throughout, New);
    }
    llvm::AddressRange Taken(New.Offset, New.Offset + New.Bytes);
    for (Node *Each : Inside) {
      Each->Throughout.insert(Taken);
      Each->Ever.insert(Taken);
    }
    for (Node *Each : Around)
      Each->Ever.insert(Taken);
  }

private:
  /// A span of time. It leaves out what its parent has throughout.
  struct Node {
    llvm::AddressRanges Throughout, Ever;
  };

  void cover(const Buffer &Life, size_t At, unsigned First, unsigned Last) {
    if (Last < Life.First || Life.Last < First)
      return;
    if (Life.First <= First && Last <= Life.Last)
      return Inside.push_back(&Nodes[At]);
    Around.push_back(&Nodes[At]);
    unsigned Middle = std::midpoint(First, Last);
    cover(Life, 2 * At, First, Middle);
    cover(Life, 2 * At + 1, Middle + 1, Last);
  }

  /// Moves \p New up to the next gap in \p Taken that holds it.
  static void pass(const llvm::AddressRanges &Taken, Buffer &New) {
    const auto *Next = llvm::partition_point(Taken, [&](llvm::AddressRange R) {
      return std::cmp_less_equal(R.end(), New.Offset);
    });
    for (; Next != Taken.end() &&
           std::cmp_less(Next->start(), New.Offset + New.Bytes);
         ++Next)
      New.Offset = alignBuffer(static_cast<int64_t>(Next->end()), New.Bytes);
  }

  unsigned Leaves;
  std::vector<Node> Nodes;
  /// The spans that make up one buffer's life, and those that contain them.
  llvm::SmallVector<Node *> Inside, Around;
};

} // namespace

/// Largest first, each at the lowest offset that is free for its whole life.
int64_t ingot::packBuffers(llvm::MutableArrayRef<Buffer> Buffers) {
  auto BySize = llvm::to_vector(llvm::make_pointer_range(Buffers));
  llvm::sort(BySize, [](Buffer *L, Buffer *R) {
    return std::pair(-L->Bytes, L) < std::pair(-R->Bytes, R);
  });
  unsigned End = 0;
  for (const Buffer &Each : Buffers)
    End = std::max(End, Each.Last);

  Occupancy Arena(End + 1);
  int64_t Size = 0;
  for (Buffer *New : BySize) {
    Arena.place(*New);
    Size = std::max(Size, New->Offset + New->Bytes);
  }
  return Size;
}
