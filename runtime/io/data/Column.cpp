#include "runtime/io/data/Column.h"

#include "runtime/io/data/Shards.h"
#include "runtime/support/Error.h"
#include "runtime/support/Tensors.h"

#include <algorithm>

namespace ingot::runtime {

std::span<const int64_t> sampleShape(const abi::Tensor &Input) {
  if (Input.shape().empty())
    throw Error("invalid program: input '{}' has no batch axis", Input.name());
  return shapeOf(Input).subspan(1);
}

Target targetOf(const abi::Tensor &Input, bool ByRows) {
  std::span<const int64_t> Shape = sampleShape(Input);
  if (ByRows && Shape.empty())
    throw Error("invalid program: input '{}' has no axis of rows",
                Input.name());
  Shape = Shape.subspan(ByRows ? 1 : 0);
  return {Input.name(), typeOf(Input), {Shape.begin(), Shape.end()}};
}

Column::Column(std::shared_ptr<const Source> From, size_t Result,
               const abi::Tensor &Input, std::optional<Series> Window)
    : From(std::move(From)), Result(Result), Input(&Input), Window(Window),
      Elements(targetOf(Input).elements()),
      Bytes(Elements * sizeOf(typeOf(Input))) {}

std::string_view Column::unit() const {
  if (isText())
    return From->Unit;
  return Window ? "row" : "sample";
}

uint64_t Column::reach() const {
  if (isText())
    return Elements + 1;
  return Window ? Window->Past + Window->Future : 1;
}

Range Column::rowsOf(uint64_t Sample) const {
  if (!Window)
    return {Sample, Sample + 1};
  return {Sample + Window->Offset, Sample + Window->Offset + Input->shape(1)};
}

void Column::read(uint64_t Sample, std::byte *To, Draw Random,
                  const OpenShard *Near) const {
  Range Rows = rowsOf(Sample);
  size_t RowBytes = Window ? Bytes / Rows.size() : 0;
  for (uint64_t Row = Rows.First; Row < Rows.End; ++Row, To += RowBytes)
    if (Near)
      Near->Results[Result]->read(Row - Near->Within.First, To);
    else
      From->read(Result, Row, Random, To);
}

std::string Column::describe(uint64_t Sample) const {
  return (Window ? "the window from " : "") +
         From->describe(Result, rowsOf(Sample).First);
}

bool Column::isBlank(uint64_t Sample) const {
  Range Rows = rowsOf(Sample);
  while (Rows.size() != 0 && !From->isBlank(Rows.First))
    ++Rows.First;
  return Rows.size() != 0;
}

const Column &findColumn(std::span<const Column> Columns,
                         std::string_view Input) {
  for (const Column &Each : Columns)
    if (Each.input().name() == Input)
      return Each;
  return Columns.front();
}

const Column &findWidest(std::span<const Column> Columns) {
  return *std::ranges::max_element(Columns, {}, &Column::sampleElements);
}

std::vector<const Source *> sourcesOf(std::span<const Column> Columns) {
  std::vector<const Source *> All;
  for (const Column &Each : Columns)
    if (std::ranges::count(All, &Each.source()) == 0)
      All.push_back(&Each.source());
  return All;
}

Stamp stampOf(std::span<const Column> Columns, Range Samples) {
  Stamp All;
  for (const Source *Each : sourcesOf(Columns))
    All.add(Samples.size() == Each->length() ? Each->wholeStamp()
                                             : Each->stamp(Samples));
  return All;
}

static std::string_view describeKind(const Column &Own) {
  if (Own.isText())
    return "windows of a text";
  return Own.series() ? "windows of rows" : "single rows";
}

static void checkAgree(const Column &A, const Column &B) {
  if (describeKind(A) != describeKind(B))
    throw Error("inputs '{}' and '{}' cannot be paired: one takes {} and the "
                "other {}",
                A.input().name(), B.input().name(), describeKind(A),
                describeKind(B));
  if (A.isText() && A.sampleElements() != B.sampleElements())
    throw Error("inputs '{}' and '{}' take windows of different lengths, {} "
                "and {}",
                A.input().name(), B.input().name(), A.sampleElements(),
                B.sampleElements());
  if (&A.source() != &B.source() &&
      A.source().Dropped + B.source().Dropped != 0)
    throw Error("inputs '{}' and '{}' cannot be paired: rows of '{}' are "
                "dropped for missing values, and the other reader's would no "
                "longer line up; read both from one path, or use missing = "
                "\"mean\"",
                A.input().name(), B.input().name(),
                (A.source().Dropped != 0 ? A : B).path());
  if (A.length() != B.length())
    throw Error(
        "'{}' has {} {}s for input '{}', but '{}' has {} for input '{}'",
        A.path(), A.length(), A.unit(), A.input().name(), B.path(), B.length(),
        B.input().name());
}

static void checkFilesAgree(const Column &A, const Column &B) {
  std::span<const uint64_t> Ours = A.source().starts();
  std::span<const uint64_t> Theirs = B.source().starts();
  auto [At, Other] = std::ranges::mismatch(Ours, Theirs);
  if (Ours.size() != Theirs.size() || Ours.size() == 2 || At == Ours.end())
    return;
  size_t File = At - Ours.begin() - 1;
  throw Error("'{}' and '{}' should pair up, but their lengths are {} and {}",
              A.source().shards()->files()[File].Name,
              B.source().shards()->files()[File].Name, *At - Ours[File],
              *Other - Theirs[File]);
}

void checkPaired(std::span<const Column> Columns) {
  for (const Column &Next : Columns) {
    checkFilesAgree(Columns.front(), Next);
    checkAgree(Columns.front(), Next);
  }
}

} // namespace ingot::runtime
