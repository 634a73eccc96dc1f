#include "runtime/trainer/checkpoint/Layout.h"

#include "runtime/support/Error.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Text.h"

namespace ingot::runtime {

static constexpr size_t Word = sizeof(uint64_t);
static constexpr size_t HeadBytes = CheckpointMagic.size() + Word;

std::string formatManifest(std::span<const PartPlace> Parts) {
  std::string Text(asText(std::as_bytes(Parts)));
  auto Append = [&](uint64_t Value) {
    Text += asText(std::as_bytes(std::span(&Value, 1)));
  };
  Append(Parts.size());
  Append(hashOf(std::string_view(Text)));
  return Text;
}

uint64_t versionOf(const SharedBytes &File) {
  return loadUnaligned<uint64_t>(&File.Bytes[CheckpointMagic.size()]);
}

bool isIntact(const SharedBytes &Part) {
  return hashOf(Part.part(0, Part.Bytes.size() - Word)) ==
         loadUnaligned<uint64_t>(Part.Bytes.last(Word).data());
}

std::optional<std::vector<SharedBytes>> findParts(const SharedBytes &File) {
  if (versionOf(File) != PartsVersion)
    return std::vector{File};
  uint64_t Room = File.Bytes.size() - 2 * Word;
  auto Count = loadUnaligned<uint64_t>(&File.Bytes[Room]);
  if (Count == 0 || Count > Room / sizeof(PartPlace))
    return std::nullopt;
  Room -= Count * sizeof(PartPlace);
  if (!isIntact(File.part(Room)))
    return std::nullopt;
  std::vector<SharedBytes> Parts;
  for (uint64_t Number = 0; Number < Count; ++Number) {
    auto [Start, Size] = loadUnaligned<PartPlace>(
        &File.Bytes[Room + Number * sizeof(PartPlace)]);
    if (Start > Room || Size > Room - Start || Size < HeadBytes + Word)
      return std::nullopt;
    Parts.push_back(File.part(Start, Size));
  }
  return Parts;
}

TensorFile joinParts(std::span<const SharedBytes> Parts,
                     const std::string &Path) {
  auto Parse = [&](const SharedBytes &Part) {
    return parseSafetensors(
        Part.part(0, Part.Bytes.size() - Word).part(HeadBytes), Path);
  };
  TensorFile Whole = Parse(Parts.front());
  for (const SharedBytes &Part : Parts.subspan(1))
    for (const auto &[Name, Share] : Parse(Part).Tensors)
      if (auto Own = Whole.Tensors.find(Name); Own != Whole.Tensors.end())
        Own->second.Runs.push_back(Share.Runs.front());
  for (auto &[Name, Tensor] : Whole.Tensors) {
    if (auto Noted = Whole.Notes.extract(ShapeNote + Name)) {
      Tensor.Shape.clear();
      for (std::string_view Size : split(Noted.mapped(), ','))
        Tensor.Shape.push_back(
            std::max<int64_t>(parseNumber<int64_t>(Size).value_or(0), 0));
    }
    if (Tensor.Type && arrayBytes(*Tensor.Type, Tensor.Shape) != Tensor.bytes())
      throw Error("'{}' is damaged: its parts do not add up to the tensor '{}'",
                  Path, Name);
  }
  return Whole;
}

} // namespace ingot::runtime
