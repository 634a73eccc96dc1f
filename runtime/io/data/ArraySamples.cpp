#include "runtime/io/data/ArraySamples.h"

#include "runtime/support/Error.h"
#include "runtime/support/Hash.h"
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

void ArraySamples::checkRows(const Array &Source, const Target &Into) {
  auto Found = std::span<const int64_t>(Source.Shape).subspan(1);
  std::vector<int64_t> Wanted = Into.Shape;
  if (Into.Varies && !Found.empty() && Found.front() > 0)
    Wanted.front() = std::min(Wanted.front(), Found.front());
  if (!std::ranges::equal(Found, Wanted))
    throw Error("input '{}' has shape {}, but the samples of '{}' have shape "
                "{} (the whole array is {})",
                Into.Input, formatShape(Into.Shape), Source.Path,
                formatShape(Found), formatShape(Source.Shape));
}

ArraySamples::ArraySamples(Array From, Target To, std::string_view Unit)
    : Source(std::move(From)), Into(std::move(To)), Unit(Unit),
      Elements(Into.elements()) {
  if (sizeOf(Source.Type) == 1)
    Source.BigEndian = false;
  if (!Unit.empty()) {
    if (Into.Shape.size() > 1 || Elements == 0)
      throw Error("input '{}' has shape {}, but a window of '{}' has one axis, "
                  "of at least one {}",
                  Into.Input, formatShape(Into.Shape), Source.Path, Unit);
    return;
  }
  checkRows(Source, Into);
  if (Into.Varies) {
    Elements = Source.Shape[1] * Into.placeElements();
    Padded = Into.elements() - Elements;
  }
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

void ArraySamples::gather(uint64_t First, uint64_t Count, DataType Type,
                          std::byte *To) const {
  size_t Size = sizeOf(Source.Type);
  if (Offsets.empty() && !Source.BigEndian) {
    convert(Source.Type, Source.Elements.Bytes.data() + First * Size, Type, To,
            Count);
    return;
  }
  Chunk Gathered;
  for (uint64_t Done = 0; Done < Count; Done += ChunkElements) {
    uint64_t Now = std::min(ChunkElements, Count - Done);
    for (uint64_t I = 0; I < Now; ++I)
      load(First + (Offsets.empty() ? Done + I : Offsets[Done + I]),
           &Gathered[I * Size]);
    convert(Source.Type, Gathered.data(), Type, To + Done * sizeOf(Type), Now);
  }
}

void ArraySamples::check() const {
  if (alwaysConverts(Source.Type, Into.Type))
    return;
  size_t Size = sizeOf(Source.Type);
  Chunk Loaded;
  Chunk Converted;
  auto Converts = [&](uint64_t First, uint64_t Count) {
    const std::byte *From = &Source.Elements.Bytes[First * Size];
    for (uint64_t I = 0; Source.BigEndian && I < Count; ++I)
      load(First + I, &Loaded[I * Size]);
    return convert(Source.Type, Source.BigEndian ? Loaded.data() : From,
                   Into.Type, Converted.data(), Count);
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
                Unit, Source.Skipped + At, Source.Path, Value, Into.Input,
                nameOf(Into.Type));
  throw Error(
      "{} has the {} value {}, which input '{}' of type {} cannot hold",
      describe(Source.FortranOrder ? At % Source.Shape.front() : At / Elements),
      nameOf(Source.Type), Value, Into.Input, nameOf(Into.Type));
}

// Values count as f32 holds them, so that neither the file's type nor the
// input's matters. A place in a text is known by the ids that follow it.
void ArraySamples::hash(uint64_t First, std::span<uint64_t> Keys) const {
  constexpr uint64_t KeyIds = 32;
  std::vector<float> Values(Unit.empty() ? Elements : KeyIds);
  uint64_t Sample = First;
  for (uint64_t &Key : Keys) {
    auto Used = std::as_writable_bytes(std::span(Values).first(
        Unit.empty() ? Elements
                     : std::min(KeyIds, Source.Shape.front() - Sample)));
    gather(Sample++ * Stride, Used.size() / sizeof(float), DataType::F32,
           Used.data());
    Key = hashOf(Used);
  }
}

std::string ArraySamples::describe(uint64_t Sample) const {
  Sample += Source.Skipped + Into.Shift;
  if (!Unit.empty())
    return fmt::format("the sample at {} {} of '{}'", Unit, Sample,
                       Source.Path);
  return fmt::format("sample {} of '{}'", Sample, Source.Path);
}

} // namespace ingot::runtime
