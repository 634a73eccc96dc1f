#include "runtime/data/Column.h"

#include "runtime/core/Program.h"
#include "runtime/support/Error.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <array>

namespace ingot::runtime {

/// Elements that are not ready to convert in place pass through a small buffer.
static constexpr uint64_t ChunkElements = 256;
using Chunk = std::array<std::byte, ChunkElements * sizeof(double)>;

static std::span<const int64_t> sampleShape(const abi::Tensor &Input) {
  if (Input.shape().empty())
    throw Error("invalid program: input '{}' has no batch axis", Input.name());
  return shapeOf(Input).subspan(1);
}

/// The offsets of a sample's elements, in row-major order, within an array
/// whose first axis varies fastest.
static std::vector<uint64_t> fortranOffsets(std::span<const int64_t> Shape) {
  std::vector<uint64_t> Offsets = {0};
  uint64_t Stride = Shape.front();
  for (int64_t Extent : Shape.subspan(1)) {
    std::vector<uint64_t> Finer;
    for (uint64_t Outer : Offsets)
      for (int64_t I = 0; I < Extent; ++I)
        Finer.push_back(Outer + I * Stride);
    Offsets = std::move(Finer);
    Stride *= Extent;
  }
  return Offsets;
}

Column::Column(Array Source, const abi::Tensor &Input)
    : Source(std::move(Source)), Input(&Input), InputType(typeOf(Input)) {
  for (int64_t Extent : sampleShape(Input))
    Elements *= Extent;
  if (sizeOf(this->Source.Type) == 1)
    this->Source.BigEndian = false;
}

Column Column::rows(Array Source, const abi::Tensor &Input) {
  auto Found = std::span<const int64_t>(Source.Shape).subspan(1);
  if (!std::ranges::equal(Found, sampleShape(Input)))
    throw Error("input '{}' has shape {}, but the samples of '{}' have shape "
                "{} (the whole array is {})",
                Input.name(), formatShape(sampleShape(Input)), Source.Path,
                formatShape(Found), formatShape(Source.Shape));
  Column Result(std::move(Source), Input);
  if (Result.Source.FortranOrder)
    Result.Offsets = fortranOffsets(Result.Source.Shape);
  else
    Result.Stride = Result.Elements;
  Result.checkValues();
  return Result;
}

Column Column::windows(Array Source, const abi::Tensor &Input, uint64_t Shift) {
  Column Result(std::move(Source), Input);
  if (sampleShape(Input).size() > 1 || Result.Elements == 0)
    throw Error("input '{}' has shape {}, but a window of '{}' has one axis, "
                "of at least one character",
                Input.name(), formatShape(sampleShape(Input)), Result.path());
  Result.Windowed = true;
  Result.Start = Shift;
  Result.checkValues();
  return Result;
}

void Column::load(uint64_t Element, std::byte *To) const {
  size_t Size = sizeOf(Source.Type);
  auto Bytes = Source.Elements.Bytes.subspan(Element * Size, Size);
  if (Source.BigEndian)
    std::ranges::reverse_copy(Bytes, To);
  else
    std::ranges::copy(Bytes, To);
}

void Column::read(uint64_t Sample, std::byte *To) const {
  size_t Size = sizeOf(Source.Type);
  uint64_t First = Start + Sample * Stride;
  if (Offsets.empty() && !Source.BigEndian) {
    convert(Source.Type, Source.Elements.Bytes.data() + First * Size, InputType,
            To, Elements);
    return;
  }
  Chunk Gathered;
  for (uint64_t Done = 0; Done < Elements; Done += ChunkElements) {
    uint64_t Count = std::min(ChunkElements, Elements - Done);
    for (uint64_t I = 0; I < Count; ++I)
      load(First + (Offsets.empty() ? Done + I : Offsets[Done + I]),
           &Gathered[I * Size]);
    convert(Source.Type, Gathered.data(), InputType,
            To + Done * sizeOf(InputType), Count);
  }
}

void Column::checkValues() const {
  if (alwaysConverts(Source.Type, InputType))
    return;
  size_t Size = sizeOf(Source.Type);
  Chunk Loaded;
  Chunk Converted;
  auto Converts = [&](uint64_t First, uint64_t Count) {
    const std::byte *From = &Source.Elements.Bytes[First * Size];
    for (uint64_t I = 0; Source.BigEndian && I < Count; ++I)
      load(First + I, &Loaded[I * Size]);
    return convert(Source.Type, Source.BigEndian ? Loaded.data() : From,
                   InputType, Converted.data(), Count);
  };

  uint64_t Total = Source.Elements.Bytes.size() / Size;
  uint64_t At = 0;
  while (At < Total && Converts(At, std::min(ChunkElements, Total - At)))
    At += ChunkElements;
  if (At >= Total)
    return;
  while (Converts(At, 1))
    ++At;
  load(At, Loaded.data());
  std::string Value = formatElement(Source.Type, Loaded.data());
  if (Windowed)
    throw Error("character {} of '{}' has the id {}, which input '{}' of type "
                "{} cannot hold",
                At, path(), Value, Input->name(), nameOf(InputType));
  throw Error("{} has the {} value {}, which input '{}' of type {} cannot hold",
              describe(Source.FortranOrder ? At % length() : At / Elements),
              nameOf(Source.Type), Value, Input->name(), nameOf(InputType));
}

uint64_t Column::fingerprint() const {
  constexpr size_t Stretch = 1 << 16;
  constexpr size_t Stretches = 1 << 12;
  Hasher Hash;
  std::string Layout =
      fmt::format("{}{} {} {}", nameOf(Source.Type), formatShape(Source.Shape),
                  Source.BigEndian, Source.FortranOrder);
  Hash.add(std::as_bytes(std::span(Layout)));
  std::span<const std::byte> Bytes = Source.Elements.Bytes;
  size_t Gap = std::max(Stretch, Bytes.size() / Stretches);
  for (size_t At = 0; At < Bytes.size(); At += Gap)
    Hash.add(Bytes.subspan(At, std::min(Stretch, Bytes.size() - At)));
  return Hash.digest();
}

std::string Column::describe(uint64_t Sample) const {
  if (Windowed)
    return fmt::format("the sample at character {} of '{}'", Start + Sample,
                       path());
  return fmt::format("sample {} of '{}'", Sample, path());
}

} // namespace ingot::runtime
