/// \file
/// Finds the header of a CSV file, and with it the separator.

#include "runtime/io/tables/CsvText.h"

#include "runtime/io/formats/Limits.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <set>

namespace ingot::runtime {

/// Calls \p Visit with each way to read each of the first lines, and the number
/// of that line. The titles and the header together are no longer than a row
/// may be. Gives what is wrong with the first line that no way can read.
static std::string forEachReading(std::string_view Text, const auto &Visit) {
  std::string Problem;
  std::string_view Rest = Text;
  for (size_t Line = 1; Line <= limits::HeaderLines && !Rest.empty() &&
                        Text.size() - Rest.size() < limits::RowBytes;
       ++Line, Rest = afterLine(Rest))
    for (char Separator : {'\0', ',', ';', '\t', '|', ' '}) {
      Splitter Row(Rest, Separator);
      const char *Fault = Row.next();
      if (!Fault && !Row.isBlank())
        Visit(Row, Separator, Line);
      else if (Fault && Problem.empty() && !Row.hasQuotes())
        Problem = fmt::format("row {}: {}", Line, Fault);
    }
  return Problem;
}

namespace {

/// A row that may be the header.
struct Candidate {
  Header Top;
  size_t Matches = 0;
  /// A limit that a line has passed, which may be the real header.
  std::string Problem;
};

} // namespace

/// The row with the most wanted names, then the most cells, then the first. So
/// a title that happens to have a column's name loses to the header.
static Candidate findBest(std::string_view Text,
                          const std::set<std::string> &Keys) {
  Candidate Best;
  std::tuple<size_t, bool, size_t, bool> Most;
  Best.Problem = forEachReading(Text, [&](const Splitter &Row, char Separator,
                                          size_t Line) {
    std::set<std::string> Found;
    for (std::string_view Cell : Row.cells())
      if (std::string Key = foldName(Cell); Keys.contains(Key))
        Found.insert(std::move(Key));
    // A title may be padded to the table's width, and has spaces.
    size_t Width = Row.cells().size();
    size_t Empty = std::ranges::count(Row.cells(), "");
    std::tuple Rank(Found.size(), Separator != ' ', Width, 2 * Empty < Width);
    if (Rank <= Most)
      return;
    Most = Rank;
    Best.Matches = Found.size();
    Best.Top = {Separator,
                {Row.cells().begin(), Row.cells().end()},
                {},
                Row.rest(),
                Line};
    // numpy.savetxt starts its header so.
    if (Separator == ' ' && Best.Top.Names.front() == "#")
      Best.Top.Names.erase(Best.Top.Names.begin());
  });
  return Best;
}

/// For a file with no header, the separator that most often gives as many cells
/// as there are names.
static Header nameColumns(const DataFile &File,
                          const abi::Reader::Layout &Layout) {
  std::string_view Text = asText(File.Content.Bytes);
  std::map<char, size_t> Fits;
  Header Top = {0, {Layout.header().begin(), Layout.header().end()}, {}, Text};
  size_t Widest = 1;
  forEachReading(Text, [&](const Splitter &Row, char Separator, size_t) {
    size_t Width = Row.cells().size();
    if (Separator != ' ')
      Widest = std::max(Widest, Width);
    if (Width == Top.Names.size() ||
        (Width == Top.Names.size() + 1 && Row.cells().back().empty()))
      ++Fits[Separator];
  });
  for (char Separator : {',', ';', '\t', '|', ' '})
    if (Fits[Separator] > Fits[Top.Separator])
      Top.Separator = Separator;
  if (Fits[Top.Separator] == 0)
    throw Error("`header` names {} columns, but the rows of '{}' have {}; name "
                "each one",
                Top.Names.size(), File.Path, Widest);
  return Top;
}

Header findHeader(const DataFile &File, const Selection &Wanted) {
  std::set<std::string> Keys;
  for (const std::string &Name : Wanted.Columns)
    Keys.insert(foldName(Name));
  Candidate Best = findBest(asText(File.Content.Bytes), Keys);
  bool IsFound = Best.Matches == Keys.size();
  if (!Wanted.Layout.header().empty() && !(Wanted.IsNew && IsFound))
    Best.Top = nameColumns(File, Wanted.Layout);
  else if (!IsFound && isJson(afterLine(asText(File.Content.Bytes))))
    throw Error("'{}' has a line above its JSON; remove that", File.Path);
  else if (!IsFound && !Best.Problem.empty())
    throw Error("'{}', {}", File.Path, Best.Problem);
  else if (Best.Top.Names.empty())
    throw Error("'{}' has no header: its first lines are blank, or open a "
                "quote that is never closed",
                File.Path);
  Best.Top.Places = findColumns(
      File.Path, Best.Top.Names, Wanted.Columns,
      Best.Matches != 0 || !Wanted.Layout.header().empty()
          ? ""
          : fmt::format("; one of the first {} lines must name the columns, or "
                        "else give the reader header = [\"NAME\", ...]",
                        limits::HeaderLines));
  return Best.Top;
}

} // namespace ingot::runtime
