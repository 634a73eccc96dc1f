#include "runtime/trainer/checkpoint/Transfer.h"

#include "runtime/engine/core/Program.h"
#include "runtime/support/Error.h"

#include <algorithm>

namespace ingot::runtime {

/// Tensors pass through the host in pieces, so that saving needs little memory.
static constexpr uint64_t ChunkBytes = 1 << 18;

/// Model state may be infinite on purpose: a mask, or the least value so far.
/// Its average then is too.
static bool isSound(const abi::Tensor &Tensor,
                    std::span<const std::byte> Bytes) {
  return Tensor.role() == abi::ROLE_STATE || Tensor.role() == abi::ROLE_AVERAGE
             ? !anyNaN(typeOf(Tensor), Bytes)
             : allFinite(typeOf(Tensor), Bytes);
}

uint64_t heldBytes(const abi::Tensor &Tensor, unsigned Rank) {
  uint64_t Whole = logicalBytes(Tensor);
  uint64_t Share = Tensor.slice().bytes();
  return std::min(Share, Whole - std::min(Whole, Rank * Share));
}

/// Fills \p Chunk with the tensor's bytes from \p At on, in its own type.
static void readChunk(const abi::Tensor &To, const StoredTensor &From,
                      uint64_t At, std::span<std::byte> Chunk) {
  if (!From.Type)
    throw Error("tensor '{}' in '{}' has the type {}, which cannot be read",
                To.name(), From.Path, From.TypeName);
  DataType Type = typeOf(To);
  size_t Count = Chunk.size() / sizeOf(Type);
  std::vector<std::byte> Source(Count * sizeOf(*From.Type));
  From.read(At / sizeOf(Type) * sizeOf(*From.Type), Source);
  bool Exact = convert(*From.Type, Source.data(), Type, Chunk.data(), Count);
  if (isFloat(Type) ? !isSound(To, Chunk) : !Exact)
    throw Error(
        "tensor '{}' in '{}' has a value that {} {}", To.name(), From.Path,
        isFloat(Type) ? "is not finite in" : "does not fit in", nameOf(Type));
}

void uploadTensor(Executor &Exec, const abi::Tensor &To,
                  const StoredTensor &From) {
  Communicator &Job = Exec.job();
  const abi::Slice &Slice = To.slice();
  std::vector<std::byte> Chunk;
  for (unsigned Rank = 0; Rank < Job.place().Size; ++Rank) {
    bool IsOwn = !To.sharded() || Rank == Job.place().Rank;
    uint64_t Size = IsOwn || Job.isFirst() ? heldBytes(To, Rank) : 0;
    for (uint64_t At = 0; At < Size; At += ChunkBytes) {
      Chunk.resize(std::min(ChunkBytes, Size - At));
      if (Job.isFirst())
        readChunk(To, From, Rank * Slice.bytes() + At, Chunk);
      if (!To.sharded())
        Job.broadcast(Chunk);
      else if (Rank != 0)
        Job.relay(0, Rank, Chunk);
      if (IsOwn)
        Exec.device().upload(Slice.arena(), Slice.offset() + At, Chunk);
    }
  }
}

void streamTensor(Executor &Exec, const abi::Tensor &Tensor, unsigned Rank,
                  unsigned To, const ByteSink &Sink) {
  const abi::Slice &Slice = Tensor.slice();
  uint64_t Size = heldBytes(Tensor, Rank);
  unsigned Own = Exec.job().place().Rank;
  std::vector<std::byte> Chunk;
  for (uint64_t At = 0; At < Size; At += ChunkBytes) {
    Chunk.resize(std::min(ChunkBytes, Size - At));
    if (Own == Rank)
      Exec.device().download(Slice.arena(), Slice.offset() + At, Chunk);
    if (Rank != To)
      Exec.job().relay(Rank, To, Chunk);
    if (Own != To)
      continue;
    if (!isSound(Tensor, Chunk))
      throw Error("tensor '{}' is not finite, so it is not saved; the rate may "
                  "be too high",
                  Tensor.name());
    Sink(Chunk);
  }
}

} // namespace ingot::runtime
