#include "runtime/checkpoint/Safetensors.h"

#include "runtime/core/Program.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>

// A file is the length of its header in 8 bytes, the header in JSON, and then
// the tensors' bytes.

using Json = nlohmann::json;

namespace ingot::runtime {

static constexpr std::string_view MetadataKey = "__metadata__";
/// Tensors pass through the host in pieces, so that saving needs little memory.
static constexpr uint64_t ChunkBytes = 1 << 18;

static std::string recase(std::string_view Text, int (*Change)(int)) {
  std::string Result;
  for (char Letter : Text)
    Result += static_cast<char>(Change(static_cast<uint8_t>(Letter)));
  return Result;
}

std::string StoredTensor::describeType() const {
  return TypeName + formatShape(Shape);
}

static std::optional<std::vector<int64_t>> countsAt(const Json &Entry,
                                                    const char *Key) {
  auto List = Entry.find(Key);
  if (List == Entry.end() || !List->is_array())
    return std::nullopt;
  std::vector<int64_t> Counts;
  for (const Json &Item : *List) {
    if (!Item.is_number_unsigned() || Item.get<uint64_t>() > INT64_MAX)
      return std::nullopt;
    Counts.push_back(Item.get<int64_t>());
  }
  return Counts;
}

static StoredTensor parseTensor(const std::string &Name, const Json &Entry,
                                const SharedBytes &Data,
                                const std::string &Path) {
  auto Type = Entry.find("dtype");
  auto Shape = countsAt(Entry, "shape");
  auto Range = countsAt(Entry, "data_offsets");
  if (Type == Entry.end() || !Type->is_string() || !Shape || !Range ||
      Range->size() != 2 || Range->front() > Range->back())
    throw Error("'{}' is damaged: tensor '{}' has no valid type, shape and "
                "range",
                Path, Name);
  uint64_t Begin = Range->front();
  uint64_t End = Range->back();
  if (End > Data.Bytes.size())
    throw Error("'{}' is truncated or damaged: tensor '{}' has the range {} to "
                "{}, outside the file's {} bytes of data",
                Path, Name, Begin, End, Data.Bytes.size());

  std::string TypeName = recase(Type->get<std::string>(), std::tolower);
  StoredTensor Tensor = {Path, TypeName, dataTypeNamed(TypeName),
                         std::move(*Shape), Data.part(Begin, End - Begin)};
  if (Tensor.Type && arrayBytes(*Tensor.Type, Tensor.Shape) != End - Begin)
    throw Error("'{}' is damaged: tensor '{}' is {}, at odds with its range of "
                "{} bytes",
                Path, Name, Tensor.describeType(), End - Begin);
  return Tensor;
}

TensorFile parseSafetensors(const SharedBytes &Content,
                            const std::string &Path) {
  std::span<const std::byte> Bytes = Content.Bytes;
  if (Bytes.size() <= sizeof(uint64_t))
    throw Error("'{}' is {}", Path, Bytes.empty() ? "empty" : "truncated");
  auto Length = loadUnaligned<uint64_t>(Bytes.data());
  Bytes = Bytes.subspan(sizeof(uint64_t));
  if (asText(Content.Bytes).starts_with("version https://git-lfs"))
    throw Error("'{}' is a Git LFS pointer, and not the weights themselves; "
                "fetch those with 'git lfs pull'",
                Path);
  if (!asText(Bytes).starts_with('{'))
    throw Error("'{}' is not a safetensors file", Path);
  if (Length > Bytes.size())
    throw Error("'{}' is truncated: it ends inside its header", Path);
  Json Header = Json::parse(asText(Bytes.first(Length)), nullptr,
                            /*allow_exceptions=*/false);
  if (!Header.is_object())
    throw Error("'{}' is damaged: its header is not valid JSON", Path);

  TensorFile Result;
  SharedBytes Data = Content.part(sizeof(uint64_t) + Length);
  for (const auto &[Name, Entry] : Header.items()) {
    if (Name != MetadataKey) {
      Result.Tensors[Name] = parseTensor(Name, Entry, Data, Path);
      continue;
    }
    for (const auto &[Key, Value] : Entry.items())
      if (Value.is_string())
        Result.Notes[Key] = Value.get<std::string>();
  }
  return Result;
}

std::map<std::string, std::string> parseIndex(const SharedBytes &Content,
                                              const std::string &Path) {
  Json Index =
      Json::parse(asText(Content.Bytes), nullptr, /*allow_exceptions=*/false);
  auto Files = Index.find("weight_map");
  if (Files == Index.end() || !Files->is_object() ||
      !std::all_of(Files->begin(), Files->end(), std::mem_fn(&Json::is_string)))
    throw Error("'{}' is not an index of safetensors files: it has no "
                "\"weight_map\" from tensors to files",
                Path);
  return Files->get<std::map<std::string, std::string>>();
}

/// Model state may be infinite on purpose: a mask, or the least value so far.
static bool isSound(const abi::Tensor &Tensor,
                    std::span<const std::byte> Bytes) {
  return Tensor.role() == abi::ROLE_STATE ? !anyNaN(typeOf(Tensor), Bytes)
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

/// Widest elements first, so that every tensor is aligned with no gaps.
static auto inFileOrder(const TensorNames &Tensors) {
  std::vector<std::pair<std::string, const abi::Tensor *>> Order(
      Tensors.begin(), Tensors.end());
  std::ranges::sort(Order, {}, [](const auto &Named) {
    return std::pair(-static_cast<int>(sizeOf(typeOf(*Named.second))),
                     Named.first);
  });
  return Order;
}

void sendShares(Executor &Exec, const TensorNames &Tensors) {
  for (const auto &[Name, Tensor] : inFileOrder(Tensors))
    if (Tensor->sharded())
      streamShare(Exec, *Tensor, Exec.job().place().Rank,
                  [](std::span<const std::byte>) {});
}

void writeSafetensors(Executor &Exec, const TensorNames &Tensors,
                      const Metadata &Notes, const ByteSink &Sink) {
  auto Order = inFileOrder(Tensors);
  Json Header = {{MetadataKey, Notes}};
  uint64_t Offset = 0;
  for (const auto &[Name, Tensor] : Order) {
    uint64_t End = Offset + logicalBytes(*Tensor);
    Header[Name] = {{"dtype", recase(nameOf(typeOf(*Tensor)), std::toupper)},
                    {"shape", shapeOf(*Tensor)},
                    {"data_offsets", {Offset, End}}};
    Offset = End;
  }
  std::string Text = Header.dump();
  uint64_t Length = (Text.size() + 7) / 8 * 8;
  Text.resize(Length, ' ');
  Sink(std::as_bytes(std::span(&Length, 1)));
  Sink(std::as_bytes(std::span(Text)));
  for (const auto &[Name, Tensor] : Order)
    writeElements(Exec, *Tensor, Sink);
}

} // namespace ingot::runtime
