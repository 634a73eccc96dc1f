#include "runtime/io/formats/Table.h"

#include "runtime/io/formats/CsvNumber.h"
#include "runtime/io/formats/CsvText.h"
#include "runtime/io/formats/Limits.h"
#include "runtime/io/formats/Utf8.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace ingot::runtime {
namespace {

class TableWriter {
public:
  TableWriter(const DataFile &File, const TableRequest &Request, Header Top)
      : File(File), Fields(Request.Fields), Top(std::move(Top)),
        Mark(Request.Decimal), Ids(Fields.size()) {
    if (Mark != 0)
      MarkCause = "as `decimal` says";
  }

  void write(Sink &To);

private:
  bool nextRow();
  void checkWidth();
  bool repeatsHeader() const;
  std::string_view cell(size_t I) const {
    return Top.Rows.cells()[Top.Places[I]];
  }
  double value(size_t I);
  double category(size_t I);
  double number(size_t I);
  bool learnMark(const RowReader &Rows);
  void settleMark(size_t I);
  void checkFits(size_t I, double Value) const;
  [[noreturn]] void fail(size_t I, std::string_view Fault) const;

  const DataFile &File;
  const std::vector<Field> &Fields;
  Header Top;
  /// The first row of data, whose number of cells all others must have.
  uint64_t FirstRow = 0;
  size_t Width = 0;
  /// The decimal mark, once it is known, and how it is.
  char Mark;
  std::string MarkCause;
  std::vector<std::map<std::string, uint32_t, std::less<>>> Ids;
};

} // namespace

std::string describeCell(std::string_view Path, uint64_t Row,
                         std::string_view Column) {
  return fmt::format("'{}', row {}, column '{}'", Path, Row, Column);
}

std::string TableRequest::recipe() const {
  std::string Text = fmt::format("csv 2 {:d}", Decimal);
  for (const Field &Next : Fields)
    Text += fmt::format(" {:?} {} {} {}", Next.Name, Next.IsCategory,
                        static_cast<int>(Next.IfMissing), nameOf(Next.Type));
  return Text;
}

void TableWriter::fail(size_t I, std::string_view Fault) const {
  throw Error("{}: {}", describeCell(File.Path, Top.Rows.row(), Fields[I].Name),
              Fault);
}

static std::string quote(std::string_view Cell) {
  constexpr size_t Most = 60;
  return fmt::format("{:?}{}", Cell.substr(0, Most),
                     Cell.size() > Most ? "..." : "");
}

// Every row may end with a separator that the header lacks, or the reverse. If
// only some do, a cell of theirs may have been split.
void TableWriter::checkWidth() {
  const std::vector<std::string_view> &Cells = Top.Rows.cells();
  size_t Named = Top.Names.size();
  if (FirstRow == 0) {
    FirstRow = Top.Rows.row();
    size_t Least = Named;
    while (Least > 1 && Top.Names[Least - 1].empty())
      --Least;
    Least = std::max(Least, std::ranges::max(Top.Places) + 1);
    Width = Cells.size() < Least ? Named : Cells.size();
  }
  bool Spills = Cells.size() > Named &&
                std::ranges::count(std::span(Cells).subspan(Named), "") !=
                    std::ssize(Cells) - static_cast<ptrdiff_t>(Named);
  if (Cells.size() == Width && !Spills)
    return;
  size_t Wanted = Spills ? Named : Width;
  std::string Model =
      Wanted == Named ? "the header" : fmt::format("row {}", FirstRow);
  if (Cells.size() > Wanted)
    throw Error("'{}', row {}, column {}: the row has {} cells, but {} has {}; "
                "put quotes around a cell that has {:?} in it",
                File.Path, Top.Rows.row(), Wanted + 1, Cells.size(), Model,
                Wanted, Top.Rows.separator());
  throw Error("'{}', row {}, column {}: the row ends after {} cell{}, but {} "
              "has {}; complete the row or remove it",
              File.Path, Top.Rows.row(), Cells.size() + 1, Cells.size(),
              Cells.size() == 1 ? "" : "s", Model, Wanted);
}

/// As it does where files have been joined.
bool TableWriter::repeatsHeader() const {
  return Top.Names.size() > 1 &&
         std::ranges::equal(Top.Rows.cells(), Top.Names);
}

bool TableWriter::nextRow() {
  while (!Top.Rows.atEnd()) {
    if (const char *Fault = Top.Rows.next())
      throw Error("'{}', row {}, column {}: {}", File.Path, Top.Rows.row(),
                  Top.Rows.cells().size(), Fault);
    if (Top.Rows.isBlank() || repeatsHeader())
      continue;
    checkWidth();
    return true;
  }
  return false;
}

/// Takes the mark from a number of the row that can be read only one way.
bool TableWriter::learnMark(const RowReader &Rows) {
  for (size_t I = 0; I < Fields.size(); ++I) {
    if (Fields[I].IsCategory || Top.Places[I] >= Rows.cells().size())
      continue;
    std::string_view Cell = Rows.cells()[Top.Places[I]];
    bool Point = parseCell(Cell, '.').has_value();
    if (Point == parseCell(Cell, ',').has_value())
      continue;
    Mark = Point ? '.' : ',';
    MarkCause = fmt::format("as in {} in row {}", quote(Cell), Rows.row());
    return true;
  }
  return false;
}

void TableWriter::settleMark(size_t I) {
  if (learnMark(Top.Rows))
    return;
  std::string_view Text = asText(File.Content.Bytes);
  PageReleaser Pages(File.Content);
  for (RowReader Later = Top.Rows; !Later.atEnd() && !Later.next();) {
    if (learnMark(Later))
      return;
    Pages.reach(Text.size() - Later.rest().size());
  }
  std::optional<double> Point = parseCell(cell(I), '.');
  std::optional<double> Comma = parseCell(cell(I), ',');
  if (!Point || !Comma)
    return;
  // Semicolons come from where the comma is the decimal mark.
  if (cell(I).find(',') != std::string_view::npos ||
      Top.Rows.separator() == ';')
    fail(I,
         fmt::format("{} may be {} or {}, and no other number shows which; "
                     "give csv() decimal = \".\" for the first, or decimal = "
                     "\",\" for the second",
                     quote(cell(I)), *Point, *Comma));
  Mark = '.';
  MarkCause = fmt::format("as in {} in row {}", quote(cell(I)), Top.Rows.row());
}

void TableWriter::checkFits(size_t I, double Value) const {
  DataType Type = Fields[I].Type;
  std::array<std::byte, sizeof(double)> Narrow{};
  bool Exact = convert(DataType::F64, reinterpret_cast<std::byte *>(&Value),
                       Type, Narrow.data(), 1);
  if (isFloat(Type) ? allFinite(Type, std::span(Narrow).first(sizeOf(Type)))
                    : Exact && std::abs(Value) < 0x1p53)
    return;
  fail(I, fmt::format("the input's type, {}, cannot hold {}{}", nameOf(Type),
                      quote(cell(I)),
                      Exact ? ": whole numbers are read up to 2^53"
                            : "; correct the cell, or change the type"));
}

double TableWriter::number(size_t I) {
  std::string_view Cell = cell(I);
  if (Mark == 0 && Cell.find_first_of(".,") != std::string_view::npos)
    settleMark(I);
  if (std::optional<double> Value = parseCell(Cell, Mark == 0 ? '.' : Mark)) {
    checkFits(I, *Value);
    return *Value;
  }
  if (Mark != 0 && parseCell(Cell, Mark == '.' ? ',' : '.'))
    fail(I, fmt::format("{} is no number if the decimal mark is '{}', {}; "
                        "write all numbers one way",
                        quote(Cell), Mark, MarkCause));
  fail(I, fmt::format("{} is not a number; correct the cell, empty it if the "
                      "value is missing, or read the column with categories = "
                      "true",
                      quote(Cell)));
}

double TableWriter::category(size_t I) {
  if (auto Found = Ids[I].find(cell(I)); Found != Ids[I].end())
    return Found->second;
  if (Ids[I].size() == limits::Categories)
    fail(I, fmt::format("the column has more than {} categories, which is the "
                        "limit; number them, and read them as numbers",
                        limits::Categories));
  return Ids[I].emplace(composeAccents(cell(I)), Ids[I].size()).first->second;
}

double TableWriter::value(size_t I) {
  const Field &Column = Fields[I];
  if (!isMissing(cell(I)))
    return Column.IsCategory ? category(I) : number(I);
  if (Column.IfMissing == Field::Missing::Refuse)
    fail(I, fmt::format("the value is missing ({}); fill it in, or give csv() "
                        "missing = \"drop\"{}",
                        cell(I).empty() ? "the cell is empty" : cell(I),
                        Column.IsCategory ? "" : " or \"mean\""));
  return NAN;
}

void TableWriter::write(Sink &To) {
  uint64_t Rows = 0;
  uint64_t Dropped = 0;
  PageReleaser Pages(File.Content);
  while (nextRow()) {
    Pages.reach(File.Content.Bytes.size() - Top.Rows.rest().size());
    bool Drops = false;
    for (size_t I = 0; I < Fields.size() && !Drops; ++I)
      Drops = Fields[I].IfMissing == Field::Missing::Drop && isMissing(cell(I));
    ++(Drops ? Dropped : Rows);
    if (Drops)
      continue;
    To.addValue(static_cast<double>(Top.Rows.row()));
    for (size_t I = 0; I < Fields.size(); ++I)
      To.addValue(value(I));
  }
  for (const auto &Column : Ids) {
    std::vector<const std::string *> Names(Column.size());
    for (const auto &[Name, Id] : Column)
      Names[Id] = &Name;
    To.addValue<uint64_t>(Names.size());
    for (const std::string *Name : Names) {
      To.addValue<uint64_t>(Name->size());
      To.add(Name->data(), Name->size());
    }
  }
  To.addValue(Dropped);
  To.addValue(Rows);
}

void writeTable(const DataFile &File, const TableRequest &Request, Sink &To) {
  std::vector<std::string> Wanted;
  Wanted.reserve(Request.Fields.size());
  for (const Field &Next : Request.Fields)
    Wanted.push_back(Next.Name);
  TableWriter(File, Request, findHeader(File, Wanted)).write(To);
}

Table::Table(std::string Name, SharedBytes Bytes, size_t Fields)
    : Path(std::move(Name)), Content(std::move(Bytes)), Names(Fields),
      RowBytes((1 + Fields) * sizeof(double)) {
  std::span<const std::byte> Rest = Content.Bytes;
  auto Take = [&](uint64_t Count, size_t Size = 1) {
    if (Count > Rest.size() / Size)
      throw Error("the cache's copy of '{}' is damaged; empty the cache folder",
                  Path);
    std::span<const std::byte> Part = Rest.first(Count * Size);
    Rest = Rest.subspan(Part.size());
    return Part;
  };
  auto Word = [&] {
    return loadUnaligned<uint64_t>(Take(sizeof(uint64_t)).data());
  };
  Take(Rest.size() - sizeof(uint64_t));
  Rows = Word();
  Rest = Content.Bytes;
  Take(Rows, RowBytes);
  for (std::vector<std::string_view> &Column : Names)
    for (uint64_t Left = Word(); Left != 0; --Left)
      Column.push_back(asText(Take(Word())));
  Dropped = Word();
}

} // namespace ingot::runtime
