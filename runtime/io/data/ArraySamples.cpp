#include "runtime/io/data/ArraySamples.h"

#include "runtime/io/data/Column.h"
#include "runtime/support/Error.h"
#include "runtime/support/Tensors.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <array>

namespace ingot::runtime {

/// Elements that are not ready to convert in place pass through a small buffer.
static constexpr uint64_t ChunkElements = 256;
using Chunk = std::array<std::byte, ChunkElements * sizeof(double)>;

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

void ArraySamples::checkRows(const Array &Source, const abi::Tensor &Input) {
  auto Found = std::span<const int64_t>(Source.Shape).subspan(1);
  if (!std::ranges::equal(Found, sampleShape(Input)))
    throw Error("input '{}' has shape {}, but the samples of '{}' have shape "
                "{} (the whole array is {})",
                Input.name(), formatShape(sampleShape(Input)), Source.Path,
                formatShape(Found), formatShape(Source.Shape));
}

ArraySamples::ArraySamples(Array From, const abi::Tensor &Input,
                           std::string_view Unit, uint64_t Shift)
    : Source(std::move(From)), Input(&Input), InputType(typeOf(Input)),
      Unit(Unit), Start(Shift) {
  for (int64_t Extent : sampleShape(Input))
    Elements *= Extent;
  if (sizeOf(Source.Type) == 1)
    Source.BigEndian = false;
  if (!Unit.empty()) {
    if (sampleShape(Input).size() > 1 || Elements == 0)
      throw Error("input '{}' has shape {}, but a window of '{}' has one axis, "
                  "of at least one {}",
                  Input.name(), formatShape(sampleShape(Input)), Source.Path,
                  Unit);
    return;
  }
  checkRows(Source, Input);
  if (Source.FortranOrder)
    Offsets = fortranOffsets(Source.Shape);
  else
    Stride = Elements;
}

void ArraySamples::load(uint64_t Element, std::byte *To) const {
  size_t Size = sizeOf(Source.Type);
  auto Bytes = Source.Elements.Bytes.subspan(Element * Size, Size);
  if (Source.BigEndian)
    std::ranges::reverse_copy(Bytes, To);
  else
    std::ranges::copy(Bytes, To);
}

void ArraySamples::read(uint64_t Sample, std::byte *To) const {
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

void ArraySamples::check() const {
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
  PageReleaser Pages(Source.Elements);
  for (; At < Total && Converts(At, std::min(ChunkElements, Total - At));
       At += ChunkElements)
    Pages.reach(At * Size);
  if (At >= Total)
    return;
  while (Converts(At, 1))
    ++At;
  load(At, Loaded.data());
  std::string Value = formatElement(Source.Type, Loaded.data());
  if (!Unit.empty())
    throw Error("{} {} of '{}' has the id {}, which input '{}' of type "
                "{} cannot hold",
                Unit, At, Source.Path, Value, Input->name(), nameOf(InputType));
  throw Error(
      "{} has the {} value {}, which input '{}' of type {} cannot hold",
      describe(Source.FortranOrder ? At % Source.Shape.front() : At / Elements),
      nameOf(Source.Type), Value, Input->name(), nameOf(InputType));
}

uint64_t ArraySamples::fingerprint() const {
  std::string Layout =
      fmt::format("{}{} {} {}", nameOf(Source.Type), formatShape(Source.Shape),
                  Source.BigEndian, Source.FortranOrder);
  return fingerprintOf(Layout, Source.Elements.Bytes);
}

std::string ArraySamples::describe(uint64_t Sample) const {
  if (!Unit.empty())
    return fmt::format("the sample at {} {} of '{}'", Unit, Start + Sample,
                       Source.Path);
  return fmt::format("sample {} of '{}'", Sample, Source.Path);
}

} // namespace ingot::runtime
