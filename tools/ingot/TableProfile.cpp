#include "tools/ingot/TableProfile.h"

#include "runtime/io/formats/Utf8.h"
#include "runtime/io/tables/Numbers.h"
#include "runtime/io/tables/TableFile.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

namespace ingot {

using namespace runtime;
using Kind = ColumnProfile::Kind;

namespace {

/// Counts of one column's cells.
class Tally {
public:
  void add(const Cell &Value, std::span<const Cell> Items);
  ColumnProfile judge(const std::string &Name, uint64_t Rows) const;
  ColumnProfile judgeTarget(const std::string &Name,
                            const std::string &Path) const;

private:
  static constexpr size_t MostCategories = 10'000;
  static constexpr size_t MostMarks = 3;

  void addNumber(double Value);
  /// Whether all its cells are numbers or dates, but for a few marks.
  bool isNumeric() const {
    return Numbers != 0 && Odd.size() <= MostMarks && Numbers >= 9 * Words;
  }
  Kind kindOfNumbers() const {
    return 2 * Dates > Numbers ? Kind::Date : Kind::Number;
  }
  const char *findFlaw(const std::string &Name, uint64_t Rows) const;

  /// Those that are not missing, the distinct ones up to a limit, and the
  /// spaces in all.
  uint64_t Present = 0;
  std::set<std::string> Distinct;
  uint64_t Spaces = 0;
  /// The numbers, and those of them that are dates, fractions, or one more than
  /// the one before.
  uint64_t Numbers = 0, Dates = 0, Fractions = 0, Successors = 0;
  double Last = 0;
  /// The cells that are no numbers, and a few of their texts.
  uint64_t Words = 0;
  std::set<std::string> Odd;
  /// The lengths of lists, with 0 for one that is not of numbers.
  std::set<uint64_t> Lengths;
};

} // namespace

void Tally::addNumber(double Value) {
  Fractions += Value != std::trunc(Value) ? 1 : 0;
  Successors += Numbers++ != 0 && Value == Last + 1 ? 1 : 0;
  Last = Value;
}

void Tally::add(const Cell &Value, std::span<const Cell> Items) {
  bool IsText = Value.Is == Cell::Kind::Text;
  if (Value.Is == Cell::Kind::Null || std::isnan(Value.Real) ||
      (IsText && isMissingMark(Value.Text)))
    return;
  ++Present;
  if (Value.Is == Cell::Kind::List) {
    Items = Items.subspan(Value.Items.First, Value.Items.size());
    bool IsFlat = Value.Integer == 0 &&
                  std::ranges::count(Items, Cell::Kind::Text, &Cell::Is) == 0;
    Lengths.insert(IsFlat ? Items.size() : 0);
    return;
  }
  if (Distinct.size() <= MostCategories)
    Distinct.insert(composeAccents(Value.spell()));
  if (!IsText)
    return addNumber(Value.Real + static_cast<double>(Value.Integer));
  Spaces += std::ranges::count(Value.Text, ' ');
  if (Odd.size() > MostMarks)
    return;
  if (std::optional<double> Plain = parseNumber<double>(Value.Text);
      Plain && std::isfinite(*Plain))
    return addNumber(*Plain);
  if (Readings Read = readNumber(Value.Text);
      Read.Values[0] || Read.Values[1]) {
    Dates += Read.Unit == DateUnit ? 1 : 0;
    addNumber(Read.Values[0].value_or(Read.Values[1].value_or(0)));
  } else if (!isMissingNumber(Value.Text)) {
    ++Words;
    Odd.emplace(Value.Text);
  }
}

/// As "id", "PassengerId", "user_id" and "Sample Number" do.
static bool soundsLikeId(std::string_view Name) {
  size_t Start = Name.size();
  while (Start != 0 &&
         std::isalpha(static_cast<uint8_t>(Name[Start - 1])) != 0 &&
         !(Start < Name.size() &&
           std::isupper(static_cast<uint8_t>(Name[Start])) != 0 &&
           std::islower(static_cast<uint8_t>(Name[Start - 1])) != 0))
    --Start;
  return std::ranges::count(split("id uuid guid key index number no nr", ' '),
                            foldCase(Name.substr(Start))) != 0;
}

/// Why a model should not read the column, or null.
const char *Tally::findFlaw(const std::string &Name, uint64_t Rows) const {
  constexpr uint64_t LeastRun = 10;
  if (20 * Present < Rows || Present < 2)
    return "nearly empty";
  if (!Lengths.empty())
    return Lengths.size() == 1 && !Lengths.contains(0) && Distinct.empty()
               ? nullptr
               : "lists that are not all of as many numbers";
  if (Distinct.size() == 1 && Present == Rows)
    return "one value in all rows";
  bool AreMany = Distinct.size() > MostCategories;
  if (soundsLikeId(Name) && Fractions == 0 &&
      (AreMany || 5 * Distinct.size() > Present))
    return "an identifier";
  if (isNumeric())
    return kindOfNumbers() == Kind::Number && Numbers >= LeastRun &&
                   10 * Successors >= 9 * (Numbers - 1)
               ? "an identifier"
               : nullptr;
  bool AreRare =
      AreMany || (2 * Distinct.size() > Present && Distinct.size() > 2);
  // A few long labels that recur often are categories.
  if (Spaces >= 3 * Present && 20 * Distinct.size() > Present)
    return "free text";
  if (AreRare)
    return Spaces >= Present ? "free text" : "an identifier";
  return nullptr;
}

ColumnProfile Tally::judge(const std::string &Name, uint64_t Rows) const {
  if (const char *Flaw = findFlaw(Name, Rows))
    return {Name, Kind::Unused, Flaw};
  if (!Lengths.empty())
    return {Name, Kind::List, "", *Lengths.begin()};
  if (isNumeric() && !(soundsLikeId(Name) && Fractions == 0))
    return {Name, kindOfNumbers(), "", 0, {Odd.begin(), Odd.end()}};
  return {Name, Kind::Category, "", Distinct.size() + (Present < Rows ? 1 : 0)};
}

ColumnProfile Tally::judgeTarget(const std::string &Name,
                                 const std::string &Path) const {
  constexpr size_t MostWholeClasses = 20;
  bool AreRare =
      Distinct.size() > MostCategories || 2 * Distinct.size() > Present;
  if (Distinct.size() < 2 || !Lengths.empty())
    throw Error("column '{}' of '{}' has {}, so there is nothing to predict",
                Name, Path,
                Lengths.empty() ? "fewer than two values" : "lists");
  if (isNumeric() && Distinct.size() > 2 &&
      (Fractions != 0 || AreRare || Distinct.size() > MostWholeClasses))
    return {Name, Kind::Number, "", 0, {Odd.begin(), Odd.end()}};
  if (AreRare && Distinct.size() > MostWholeClasses)
    throw Error(
        "column '{}' of '{}' has another text in most rows, and so holds "
        "no classes; name a column of numbers or of classes",
        Name, Path);
  return {Name, Kind::Category, "", Distinct.size()};
}

TableProfile profileTable(const std::string &Path, const std::string &Target,
                          const abi::Reader::Layout &Layout) {
  std::vector<Object> Files = findObjects(Path);
  if (Files.front().Version.empty())
    throw Error("'{}' is a pipe, which training could not read again", Path);
  TableProfile Made;
  Selection Wanted = {{Target}, Layout};
  auto Open = [&](const Object &File) {
    return openTableFile(File, openDataFile(File), Wanted);
  };
  std::unique_ptr<TableFile> First = Open(Files.front());
  Made.Reader = First->Format;
  Wanted.Columns = {
      First->Names[findColumns(First->Path, First->Names, Wanted.Columns)
                       .front()]};
  std::vector<ColumnProfile> Nameless;
  std::multiset<std::string> Names(First->Names.begin(), First->Names.end());
  for (const std::string &Name : First->Names)
    if (Name.empty() || Names.count(Name) > 1)
      Nameless.push_back({Name, Kind::Unused, "no name of its own"});
    else if (Name != Wanted.Columns.front())
      Wanted.Columns.push_back(Name);

  std::vector<Tally> Tallies(Wanted.Columns.size());
  for (const Object &File : Files) {
    std::unique_ptr<TableFile> Table = Open(File);
    Range Records = Table->findRecords(Layout);
    for (std::unique_ptr<Rows> Row =
             Table->rows(Table->Body, Table->RowsBefore);
         Row->next();) {
      if (Row->IsEmpty || !Records.contains(Row->Number))
        continue;
      Row->check(Table->Path);
      ++Made.Rows;
      for (size_t Column = 0; Column < Tallies.size(); ++Column)
        Tallies[Column].add(Row->Cells[Column], Row->Items);
    }
  }
  Made.Target =
      Tallies.front().judgeTarget(Wanted.Columns.front(), First->Path);
  for (size_t Column = 1; Column < Tallies.size(); ++Column)
    Made.Features.push_back(
        Tallies[Column].judge(Wanted.Columns[Column], Made.Rows));
  Made.Features.insert(Made.Features.end(), Nameless.begin(), Nameless.end());
  if (std::ranges::count(Made.Features, Kind::Unused, &ColumnProfile::Is) ==
      std::ssize(Made.Features))
    throw Error("'{}' has no other column of numbers, dates or categories to "
                "predict '{}' from",
                First->Path, Made.Target.Name);
  return Made;
}

} // namespace ingot
