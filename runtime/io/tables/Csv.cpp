/// \file
/// A CSV file as a table: where its rows end, and how wide they may be.

#include "runtime/io/tables/CsvText.h"

#include "runtime/io/formats/Encoding.h"
#include "runtime/io/formats/Limits.h"
#include "runtime/io/tables/Numbers.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <mutex>

namespace ingot::runtime {

namespace {

class Csv final : public TableFile {
public:
  Csv(DataFile Whole, const Selection &Wanted);

  std::unique_ptr<Rows> rows(Range Part, uint64_t Before) const override;
  uint64_t guessStart(uint64_t Offset) const override {
    return Body.End - afterLine(textFrom(Offset)).size();
  }

  std::string_view textFrom(uint64_t Offset) const {
    return Content.substr(0, Body.End).substr(Offset);
  }
  /// Reads a row, and sets \p Fault if it cannot be read.
  void readRow(Splitter &Row, std::string &Fault) const {
    const char *Found = Row.next();
    if (Found ||
        (Row.hasQuotes() && (Row.spansLines() || Row.cells().size() != Width)))
      Fault = checkQuotes(Row, Found);
  }
  /// Whether its writer leaves off a row's last cells if they are empty.
  bool leavesCellsOff() const;

  DataFile File;
  Header Top;
  /// A row has from Least cells, which is to the last name, up to Width.
  size_t Least = 0;
  size_t Width = 0;

private:
  std::string checkQuotes(Splitter &Row, const char *Fault) const;
  void measureRows(const Selection &Wanted);
  std::string_view lastLine(uint64_t End) const;
  void leaveOutNotes();
  void checkNoTotal() const;

  mutable std::once_flag Counted;
  mutable bool LeavesCellsOff = false;
};

class CsvRows final : public Rows {
public:
  CsvRows(const Csv &Table, Range Part, uint64_t Before)
      : Table(Table), Part(Part),
        Row(Table.textFrom(Part.First), Table.Top.Separator) {
    Number = Before;
    Cells.resize(Table.Top.Places.size(), Cell::ofText(""));
  }
  CsvRows(const CsvRows &) = delete;
  CsvRows &operator=(const CsvRows &) = delete;
  ~CsvRows() override { release(); }

  bool next() override;
  uint64_t position() const override {
    return Table.Body.End - Row.rest().size();
  }

private:
  void release();
  void checkWidth();
  /// As it does where files have been joined. Most rows differ in the first
  /// byte.
  bool repeatsHeader() const {
    const std::vector<std::string> &Names = Table.Top.Names;
    std::string_view First = Row.cells().front();
    return (First.empty() || First.front() == Names.front()[0]) &&
           std::ranges::equal(Row.cells(), Names);
  }

  const Csv &Table;
  Range Part;
  Splitter Row;
  /// What has been checked to be text, and may be in memory.
  Range Checked = {Part.First, Part.First};
};

} // namespace

Csv::Csv(DataFile Whole, const Selection &Wanted) : File(std::move(Whole)) {
  constexpr size_t StartBytes = 1 << 16;
  std::string_view Text = Content = asText(File.Content.Bytes);
  checkIsText(File, {0, std::min(Text.size(), StartBytes)});
  Top = findHeader(File, Wanted);
  Body = {Text.size() - Top.Body.size(), Text.size()};
  checkIsText(File, {0, Body.First});
  // Blank lines at the end are no records, even of one column.
  while (Body.End > Body.First && trim(lastLine(Body.End)).empty() &&
         lastLine(Body.End).find(Top.Separator) == std::string_view::npos)
    Body.End = lastLine(Body.End).data() - Text.data();
  RowsBefore = Top.Rows;
  HasSemicolons = Top.Separator == ';';
  measureRows(Wanted);
  Names = Top.Names;
  if (!Wanted.Layout.has_footer() || Wanted.IsNew)
    leaveOutNotes();
  if (!Wanted.Layout.has_footer() && !Wanted.IsNew)
    checkNoTotal();
}

// Every row may end with a separator that the header lacks, or the reverse. If
// only some do, a cell of theirs may have been split.
void Csv::measureRows(const Selection &Wanted) {
  Splitter Row(textFrom(Body.First), Top.Separator);
  for (uint64_t Read = 0; !Row.atEnd(); ++Read)
    if (!Row.next() && !Row.isBlank() && Read >= Wanted.Layout.skip())
      break;
  // R writes each row's name in quotes, and none for their column.
  if (Row.cells().size() == Top.Names.size() + 1 &&
      !Row.cells().back().empty() && Row.text().starts_with('"') &&
      parseNumber<uint64_t>(Row.cells().front())) {
    Top.Names.emplace(Top.Names.begin());
    for (size_t &Place : Top.Places)
      ++Place;
  }
  Least = Top.Names.size();
  while (Least > 1 && Top.Names[Least - 1].empty())
    --Least;
  Width = std::max(Least, Row.cells().size());
}

/// The line of the body that ends at \p End, less its line end.
std::string_view Csv::lastLine(uint64_t End) const {
  std::string_view Text = textFrom(Body.First).substr(0, End - Body.First);
  for (char Ending : {'\n', '\r'})
    Text.remove_suffix(Text.ends_with(Ending) ? 1 : 0);
  return Text.substr(Text.find_last_of("\r\n") + 1);
}

/// Lines of words under a wider table are no rows. A spreadsheet pads them with
/// separators, and then only a blank row above sets them apart.
void Csv::leaveOutNotes() {
  constexpr int MostLines = 20;
  uint64_t End = Body.End;
  std::string_view First;
  std::string_view Pending;
  for (int Line = 0; Line < MostLines && Least >= 3 && End > Body.First;
       ++Line) {
    std::string_view Text = lastLine(End);
    End = Body.First + (Text.data() - textFrom(Body.First).data());
    Splitter Row(Text, Top.Separator);
    if (Row.next() ||
        (!Row.hasQuotes() && Text.find('"') != std::string_view::npos) ||
        std::ranges::count(Row.cells(), "") + 1 < std::ssize(Row.cells()))
      break;
    if (!Row.isBlank()) {
      if (Row.cells().front().empty() || valueOfName(Row.cells().front()))
        break;
      Pending = Text;
    }
    if (!Pending.empty() && (Row.isBlank() || Row.cells().size() == 1)) {
      Body.End = End;
      First = Pending;
    }
  }
  if (!First.empty())
    Remarks.push_back(fmt::format("the lines of '{}' from {} on are a footer, "
                                  "and are left out",
                                  File.Path, quoteCell(First)));
}

void Csv::checkNoTotal() const {
  Splitter Row(lastLine(Body.End), Top.Separator);
  if (Row.next() || Least < 2)
    return;
  auto Label = std::ranges::find_if_not(Row.cells(), &std::string_view::empty);
  for (const char *Word : {"total", "totals", "total:", "grandtotal", "sum"})
    if (Label != Row.cells().end() && foldName(*Label) == Word)
      throw Error(
          "the last row of '{}' starts with {}, and may be a total or a "
          "sample; give the reader footer = 1 to leave it out, or "
          "footer = 0 to keep it",
          File.Path, quoteCell(*Label));
}

std::unique_ptr<Rows> Csv::rows(Range Part, uint64_t Before) const {
  return std::make_unique<CsvRows>(*this, Part, Before);
}

// Many writers of tabs quote nothing, so that a cell may start with a quote
// that is only a character. It would swallow all up to the next one.
std::string Csv::checkQuotes(Splitter &Row, const char *Fault) const {
  auto IsWhole = [&](std::string_view Rest) {
    return std::ranges::count(firstLine(Rest), Top.Separator) + size_t{1} ==
           Width;
  };
  bool IsSound = !Fault && Row.cells().size() == Width;
  if (!Row.hasQuotes() || !IsWhole(Row.text()))
    return Fault ? Fault : "";
  size_t Later = 0;
  size_t Whole = 0;
  for (std::string_view Rest = afterLine(Row.text()); !Rest.empty();
       Rest = afterLine(Rest), ++Later)
    Whole += IsWhole(Rest) ? 1 : 0;
  bool Swallows = 2 * Whole > Later;
  if (Top.Separator == '\t' && (Swallows || !IsSound))
    Fault = Row.againWithoutQuotes();
  // Lines of prose have a few commas by chance.
  else if (constexpr size_t Chance = 10;
           Swallows && Whole * (Width - 1) >= Chance)
    return fmt::format("a quoted cell spans {} lines that have the header's "
                       "number of separators, and so may swallow rows; write a "
                       "quote inside a cell as \"\", or save the table as JSON "
                       "Lines",
                       Later + 1);
  return Fault ? Fault : "";
}

// A short row may as well have lost any other cell, so it takes several, and no
// sign of a writer that spells empty cells out. Excel does both, by 16 rows.
bool Csv::leavesCellsOff() const {
  std::call_once(Counted, [&] {
    constexpr uint64_t ExcelBlock = 16;
    uint64_t All = 0;
    uint64_t Short = 0;
    bool SpellsOut = false;
    PageReleaser Pages(File.Content);
    for (Splitter Row(textFrom(Body.First), Top.Separator); !Row.atEnd();) {
      std::string Fault;
      readRow(Row, Fault);
      if (!Fault.empty() || Row.isBlank())
        continue;
      Pages.reach(Body.End - Row.rest().size());
      ++All;
      size_t Count = Row.cells().size();
      bool IsCut = Row.text().end() == textFrom(Body.End).end();
      if (Count >= Least)
        SpellsOut |= isMissingMark(Row.cells()[Least - 1]);
      else if (!IsCut && (Count > 1 || Least == 2))
        ++Short;
    }
    LeavesCellsOff =
        SpellsOut ? Short >= ExcelBlock : Short > 1 || 4 * Short >= All;
  });
  return LeavesCellsOff;
}

void CsvRows::release() {
  const SharedBytes &Content = Table.File.Content;
  Content.evict(Content.Bytes.subspan(Checked.First, Checked.size()));
}

void CsvRows::checkWidth() {
  std::span<const std::string_view> All = Row.cells();
  size_t Named = Table.Top.Names.size();
  if (All.size() < Table.Least && !Table.leavesCellsOff()) {
    FaultyColumn = All.size() + 1;
    Fault = fmt::format("the row ends after {} cell{}, but the header has {}, "
                        "so which are missing is unknown; complete the row or "
                        "remove it",
                        All.size(), All.size() == 1 ? "" : "s", Table.Least);
  }
  bool Spills =
      All.size() > Named &&
      !std::ranges::all_of(All.subspan(Named), &std::string_view::empty);
  if (All.size() <= Table.Width && !Spills)
    return;
  size_t Wanted = Spills ? Named : Table.Width;
  FaultyColumn = Wanted + 1;
  Fault =
      fmt::format("the row has {} cells, but {} has {}; put quotes around a "
                  "cell that has {:?} in it, or name all columns with "
                  "`header`",
                  All.size(), Wanted == Named ? "the header" : "the first row",
                  Wanted, Table.Top.Separator);
}

bool CsvRows::next() {
  const Header &Top = Table.Top;
  while (position() < Part.End) {
    clear();
    ++Number;
    Table.readRow(Row, Fault);
    std::span<const std::string_view> All = Row.cells();
    if (position() > Checked.End) {
      release();
      Checked = {Checked.End,
                 Table.guessStart(std::min(
                     std::max(position() - 1,
                              std::min(Checked.End + SharedBytes::Piece,
                                       Part.End - 1)),
                     Table.Body.End))};
      checkIsText(Table.File, Checked);
    }
    if (!Fault.empty()) {
      FaultyColumn = All.size();
      IsEmpty = false;
      return true;
    }
    IsEmpty = Row.isBlank();
    if (Top.Names.size() > 1 && (IsEmpty ? All.size() == 1 : repeatsHeader()))
      continue;
    if (!IsEmpty &&
        (All.size() != Table.Least || All.size() > Top.Names.size()))
      checkWidth();
    Cell *To = Cells.data();
    for (size_t Count = IsEmpty ? 0 : All.size(); size_t Place : Top.Places)
      (To++)->Text = Place < Count ? All[Place] : std::string_view();
    return true;
  }
  return false;
}

std::unique_ptr<TableFile> openCsv(const DataFile &File,
                                   const Selection &Wanted) {
  return std::make_unique<Csv>(File, Wanted);
}

} // namespace ingot::runtime
