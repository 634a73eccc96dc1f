#include "runtime/io/formats/CsvText.h"
#include "runtime/io/formats/Limits.h"
#include "runtime/io/formats/Utf8.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <map>
#include <set>

namespace ingot::runtime {
namespace {

/// A row that may be the header.
struct Candidate {
  RowReader Rows;
  size_t Matches = 0;
  size_t Width = 0;
};

} // namespace

/// \p Name without what varies between spellings of one header: case, spaces
/// and underscores, and the "#" of numpy.savetxt.
static std::string fold(std::string_view Name) {
  if (Name.starts_with("# "))
    Name.remove_prefix(2);
  std::string Key = foldCase(Name);
  std::erase_if(Key, [](uint8_t Byte) { return Byte <= ' ' || Byte == '_'; });
  return Key;
}

/// The row with the most wanted names, then the most cells, then the first. So
/// a title that happens to have a column's name loses to the header.
static Candidate findBest(std::string_view Text,
                          std::span<const std::string> Wanted) {
  std::set<std::string> Keys;
  for (const std::string &Name : Wanted)
    Keys.insert(fold(Name));
  Candidate Best = {RowReader("", 0, 0)};
  // The titles and the header together are no longer than a row may be.
  for (size_t Line = 0, Start = 0;
       Line < limits::HeaderLines &&
       Start < std::min(Text.size(), limits::RowBytes);
       ++Line) {
    for (char Separator : {'\0', ',', ';', '\t', '|'}) {
      RowReader Rows(Text.substr(Start), Separator, Line);
      RowReader Before = Rows;
      if (Rows.next() || Rows.isBlank())
        continue;
      std::set<std::string> Found;
      for (std::string_view Cell : Rows.cells())
        if (std::string Key = fold(Cell); Keys.contains(Key))
          Found.insert(std::move(Key));
      size_t Width = Rows.cells().size();
      // A title may be padded to the table's width.
      Width += Width - std::ranges::count(Rows.cells(), "");
      if (std::pair(Found.size(), Width) > std::pair(Best.Matches, Best.Width))
        Best = {Before, Found.size(), Width};
    }
    Start = Text.substr(0, limits::RowBytes).find_first_of("\r\n", Start);
    if (Start != std::string_view::npos)
      Start += Text.substr(Start).starts_with("\r\n") ? 2 : 1;
  }
  return Best;
}

[[noreturn]] static void failMissing(const DataFile &File, const Header &Top,
                                     const std::string &Name, bool Sure) {
  std::vector<std::string> Shown;
  Shown.reserve(Top.Names.size());
  for (const std::string &Next : Top.Names)
    Shown.push_back(Next.substr(0, 80));
  std::string Hint = suggest(Name, Shown);
  if (Hint.empty() && !Sure)
    Hint = fmt::format("; one of the first {} lines must name the columns, "
                       "separated by commas, semicolons or tabs",
                       limits::HeaderLines);
  throw Error("'{}' has no column '{}'{}\n  row {} has:{}", File.Path, Name,
              Hint, Top.Rows.row(), listSome(Shown));
}

Header findHeader(const DataFile &File, std::span<const std::string> Wanted) {
  std::string_view Text = asText(File.Content.Bytes);
  Candidate Best = findBest(Text, Wanted);
  if (Best.Width == 0) {
    RowReader First(Text, ',', 0);
    const char *Fault = First.next();
    throw Error("'{}' has no header: {}", File.Path,
                Fault ? Fault : "its first lines are blank");
  }
  Header Top = {Best.Rows, {}, {}};
  Top.Rows.next();
  Top.Names.assign(Top.Rows.cells().begin(), Top.Rows.cells().end());

  std::multimap<std::string, size_t> Folded;
  for (size_t Place = 0; Place < Top.Names.size(); ++Place)
    Folded.emplace(fold(Top.Names[Place]), Place);
  for (const std::string &Name : Wanted) {
    std::vector<size_t> Alike;
    std::vector<size_t> Same;
    for (auto [Next, End] = Folded.equal_range(fold(Name)); Next != End; ++Next)
      (Top.Names[Next->second] == Name ? Same : Alike).push_back(Next->second);
    const std::vector<size_t> &Found = Same.empty() ? Alike : Same;
    if (Found.empty())
      failMissing(File, Top, Name, Best.Matches != 0);
    if (Found.size() > 1)
      throw Error("'{}', row {}: columns {} and {} are both named '{}'; rename "
                  "one",
                  File.Path, Top.Rows.row(), Found[0] + 1, Found[1] + 1, Name);
    Top.Places.push_back(Found.front());
  }
  return Top;
}

} // namespace ingot::runtime
