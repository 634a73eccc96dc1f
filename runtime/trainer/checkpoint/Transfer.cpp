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

static unsigned shareCount(const Executor &Exec, const abi::Tensor &Tensor) {
  return Tensor.sharded() ? Exec.job().place().Size : 1;
}

/// How much of the slice of replica \p Rank is not padding. A tensor that is
/// not sharded counts as the first replica's.
static uint64_t shareBytes(const abi::Tensor &Tensor, unsigned Rank) {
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
  std::span<const std::byte> Source = From.Elements.Bytes.subspan(
      At / sizeOf(Type) * sizeOf(*From.Type), Count * sizeOf(*From.Type));
  bool Exact = convert(*From.Type, Source.data(), Type, Chunk.data(), Count);
  From.Elements.evict(Source);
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
  for (unsigned Rank = 0; Rank < shareCount(Exec, To); ++Rank) {
    uint64_t Size = shareBytes(To, Rank);
    for (uint64_t At = 0; At < Size; At += ChunkBytes) {
      Chunk.resize(std::min(ChunkBytes, Size - At));
      if (Job.isFirst())
        readChunk(To, From, Rank * Slice.bytes() + At, Chunk);
      Job.broadcast(Chunk);
      if (!To.sharded() || Rank == Job.place().Rank)
        Exec.device().upload(Slice.arena(), Slice.offset() + At, Chunk);
    }
  }
}

/// Passes \p Use each piece of the slice of replica \p Rank, without padding.
/// That replica and the first one take part.
static void streamShare(Executor &Exec, const abi::Tensor &Tensor,
                        unsigned Rank, const ByteSink &Use) {
  const abi::Slice &Slice = Tensor.slice();
  uint64_t Size = shareBytes(Tensor, Rank);
  std::vector<std::byte> Chunk;
  for (uint64_t At = 0; At < Size; At += ChunkBytes) {
    Chunk.resize(std::min(ChunkBytes, Size - At));
    if (Rank == Exec.job().place().Rank)
      Exec.device().download(Slice.arena(), Slice.offset() + At, Chunk);
    if (Rank != 0)
      Exec.job().relay(Rank, Chunk);
    Use(Chunk);
  }
}

static void writeElements(Executor &Exec, const abi::Tensor &Tensor,
                          const ByteSink &Sink) {
  for (unsigned Rank = 0; Rank < shareCount(Exec, Tensor); ++Rank)
    streamShare(Exec, Tensor, Rank, [&](std::span<const std::byte> Chunk) {
      if (!isSound(Tensor, Chunk))
        throw Error("tensor '{}' is not finite, so it is not saved; the rate "
                    "may be too high",
                    Tensor.name());
      Sink(Chunk);
    });
}

static std::vector<TensorHeading> headingsOf(const TensorNames &Tensors) {
  std::vector<TensorHeading> Headings;
  Headings.reserve(Tensors.size());
  for (const auto &[Name, Tensor] : Tensors)
    Headings.push_back(
        {Name, typeOf(*Tensor), shapeOf(*Tensor), logicalBytes(*Tensor)});
  sortForFile(Headings);
  return Headings;
}

void sendShares(Executor &Exec, const TensorNames &Tensors) {
  for (const TensorHeading &Next : headingsOf(Tensors))
    if (const abi::Tensor &Tensor = *Tensors.at(Next.Name); Tensor.sharded())
      streamShare(Exec, Tensor, Exec.job().place().Rank,
                  [](std::span<const std::byte>) {});
}

void writeSafetensors(Executor &Exec, const TensorNames &Tensors,
                      const Metadata &Notes, const ByteSink &Sink) {
  std::vector<TensorHeading> Headings = headingsOf(Tensors);
  std::string Header = formatSafetensorsHeader(Headings, Notes);
  Sink(std::as_bytes(std::span(Header)));
  for (const TensorHeading &Next : Headings)
    writeElements(Exec, *Tensors.at(Next.Name), Sink);
}

} // namespace ingot::runtime
