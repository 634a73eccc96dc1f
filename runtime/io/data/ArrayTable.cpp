#include "runtime/io/data/ArrayTable.h"

#include "runtime/io/data/ArraySamples.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

namespace ingot::runtime {

namespace {

class ArrayRows final : public Rows {
public:
  ArrayRows(const Array &Values, std::span<const Field> Fields, uint64_t Depth)
      : Values(Values), Fields(Fields), Depth(Depth),
        Into{"",
             isFloat(Values.Type) || Values.Type == DataType::U64
                 ? DataType::F64
                 : DataType::I64,
             {Values.Shape.begin() + 1, Values.Shape.end()}},
        View(Values, Into, ""), Sample(Into.elements() * sizeof(double)) {}

  bool next() override;

private:
  Cell cellAt(uint64_t Element) const;

  const Array &Values;
  std::span<const Field> Fields;
  uint64_t Depth;
  Target Into;
  ArraySamples View;
  std::vector<std::byte> Sample;
};

class ArrayTable final : public TableFile {
public:
  ArrayTable(Array Whole, std::vector<Field> Fields, uint64_t Depth)
      : Values(std::move(Whole)), Fields(std::move(Fields)), Depth(Depth) {
    Path = Values.Path;
    Content = asText(Values.Elements.Bytes);
  }

  std::unique_ptr<Rows> rows(Range, uint64_t) const override {
    return std::make_unique<ArrayRows>(Values, Fields, Depth);
  }

private:
  Array Values;
  std::vector<Field> Fields;
  uint64_t Depth;
};

} // namespace

Cell ArrayRows::cellAt(uint64_t Element) const {
  const std::byte *From = &Sample[Element * sizeof(double)];
  if (Into.Type == DataType::I64)
    return Cell::ofInteger(loadUnaligned<int64_t>(From),
                           Values.Type == DataType::Bool ? Cell::Kind::Truth
                                                         : Cell::Kind::Integer);
  return Cell::ofReal(loadUnaligned<double>(From),
                      sizeOf(Values.Type) < sizeof(double) ? Cell::Kind::Single
                                                           : Cell::Kind::Real);
}

bool ArrayRows::next() {
  if (Number == Values.Shape.front() * Depth)
    return false;
  if (Number % Depth == 0)
    View.read(Number / Depth, Sample.data());
  uint64_t Start = Number++ % Depth * (Into.elements() / Depth);
  clear();
  Cells.clear();
  for (const Field &Next : Fields) {
    Cells.push_back({Cell::Kind::List,
                     {},
                     0,
                     0,
                     {Items.size(), Items.size() + Next.Width}});
    while (Items.size() < Cells.back().Items.End)
      Items.push_back(cellAt(Start + Items.size()));
  }
  return true;
}

std::unique_ptr<TableFile>
viewAsTable(const Array &Values, const TableRequest &Request, uint64_t Depth) {
  std::vector<Field> Fields = Request.Fields;
  if (Fields.size() == 1 && Fields.front().Step != 0)
    Fields.front().Width = Values.rowBytes() / sizeOf(Values.Type);
  uint64_t Wanted = 0;
  for (const Field &Next : Fields)
    Wanted += Next.Width * Depth;
  if (Values.rowBytes() != Wanted * sizeOf(Values.Type))
    throw Error("'{}' has the shape {}, but each of its rows must have {} "
                "value{}, in the order of the table's columns",
                Values.Path, formatShape(Values.Shape), Wanted,
                Wanted == 1 ? "" : "s");
  return std::make_unique<ArrayTable>(Values, Fields, Depth);
}

} // namespace ingot::runtime
