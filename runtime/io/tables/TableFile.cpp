#include "runtime/io/tables/TableFile.h"

#include "runtime/io/formats/Encoding.h"
#include "runtime/io/formats/Utf8.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

namespace ingot::runtime {

bool isJson(std::string_view Text) {
  constexpr size_t Reach = 1 << 12;
  Text = trim(Text.substr(0, Reach));
  if (Text.starts_with('[')) {
    Text = trim(Text.substr(1));
    if (Text == "]")
      return true;
  }
  return Text.starts_with('{') &&
         trim(Text.substr(1)).find_first_of("\"}") == 0;
}

static std::unique_ptr<TableFile> openByContent(const Object &Source,
                                                const DataFile &File,
                                                const Selection &Wanted) {
  std::string_view Start = asText(File.Content.Bytes);
  // What follows the name is binary.
  if (Start.starts_with("PAR1") && Start.size() > 4 && Start[4] < ' ' &&
      std::string_view("\t\r\n").find(Start[4]) == std::string_view::npos)
    return openParquet(File, Wanted);
  if (Start.starts_with("\xd0\xcf\x11\xe0"))
    throw Error("'{}' is a workbook; save the sheet as CSV", File.Path);
  if (Start.starts_with("ARROW1") || Start.starts_with("\xff\xff\xff\xff"))
    throw Error("'{}' is an Arrow or Feather file; save it as Parquet",
                File.Path);
  DataFile Text = decodeText(Source, File, Wanted.Layout.encoding());
  return isJson(asText(Text.Content.Bytes)) ? openJson(Text, Wanted)
                                            : openCsv(Text, Wanted);
}

std::unique_ptr<TableFile> openTableFile(const Object &Source,
                                         const DataFile &File,
                                         const Selection &Wanted) {
  std::unique_ptr<TableFile> Open = openByContent(Source, File, Wanted);
  Open->Path = File.Path;
  return Open;
}

Range TableFile::findRecords(const abi::Reader::Layout &Layout) const {
  Range Records = {RowsBefore + 1 + Layout.skip(), UINT64_MAX};
  if (Layout.footer() == 0)
    return Records;
  uint64_t Last = 0;
  for (std::unique_ptr<Rows> Row = rows(Body, RowsBefore); Row->next();)
    if (!Row->IsEmpty)
      Last = Row->Number;
  Records.End = Last + 1 - std::min(Last, Layout.footer());
  return Records;
}

std::string Cell::spell() const {
  if (Is == Kind::Text || !Text.empty())
    return std::string(Text);
  switch (Is) {
  case Kind::Truth:
    return Integer != 0 ? "true" : "false";
  case Kind::Integer:
    return fmt::to_string(Integer);
  case Kind::Single:
    return fmt::to_string(static_cast<float>(Real));
  case Kind::Real:
    return fmt::to_string(Real);
  default:
    return "null";
  }
}

void Rows::check(std::string_view Path) const {
  if (!Fault.empty())
    throw Error("'{}', row {}{}: {}", Path, Number,
                FaultyColumn == 0 ? ""
                                  : fmt::format(", column {}", FaultyColumn),
                Fault);
}

std::string_view trimBlanks(std::string_view Text) {
  // Joined files have a byte-order mark where each began.
  static constexpr std::array<std::string_view, 8> Blanks = {
      " ", "\t", "\r", "\n", "\u00a0", "\u202f", "\u200b", ByteOrderMark};
  for (size_t Before = 0; Before != Text.size();) {
    Before = Text.size();
    for (std::string_view Blank : Blanks) {
      if (Text.starts_with(Blank))
        Text.remove_prefix(Blank.size());
      if (Text.ends_with(Blank))
        Text.remove_suffix(Blank.size());
    }
  }
  return Text;
}

std::string foldName(std::string_view Name) {
  if (Name.starts_with("# "))
    Name.remove_prefix(2);
  std::string Key = foldCase(Name);
  std::erase_if(Key, [](uint8_t Byte) { return Byte <= ' ' || Byte == '_'; });
  return Key;
}

[[noreturn]] static void failMissing(const std::string &Path,
                                     std::span<const std::string> Names,
                                     const std::string &Name,
                                     std::string_view Advice) {
  std::vector<std::string> Shown;
  Shown.reserve(Names.size());
  for (const std::string &Next : Names) {
    if (Next.starts_with(Name + "."))
      throw Error("'{}': column '{}' holds a record; name its fields, as in "
                  "\"{}\"{}",
                  Path, Name, Next,
                  Next == Name + ".0" ? ", or if pandas wrote the file, write "
                                        "it with orient=\"records\""
                                      : "");
    Shown.push_back(Next.substr(0, 80));
  }
  std::string Hint = suggest(Name, Shown);
  throw Error("'{}' has no column '{}'{}\n  it has:{}", Path, Name,
              Hint.empty() ? Advice : Hint, listSome(Shown));
}

std::vector<size_t> findColumns(const std::string &Path,
                                std::span<const std::string> Names,
                                std::span<const std::string> Wanted,
                                std::string_view Advice) {
  std::multimap<std::string, size_t> Folded;
  for (size_t Place = 0; Place < Names.size(); ++Place)
    Folded.emplace(foldName(Names[Place]), Place);
  std::vector<size_t> Places;
  for (const std::string &Name : Wanted) {
    std::vector<size_t> Alike;
    std::vector<size_t> Same;
    for (auto [Next, End] = Folded.equal_range(foldName(Name)); Next != End;
         ++Next)
      (Names[Next->second] == Name ? Same : Alike).push_back(Next->second);
    const std::vector<size_t> &Found = Same.empty() ? Alike : Same;
    if (Found.empty())
      failMissing(Path, Names, Name, Advice);
    if (Found.size() > 1)
      throw Error("'{}': columns {} and {} are both named '{}'; rename one",
                  Path, Found[0] + 1, Found[1] + 1, Name);
    Places.push_back(Found.front());
  }
  return Places;
}

std::string describeCell(std::string_view Path, uint64_t Row,
                         std::string_view Column) {
  return fmt::format("'{}', row {}, column '{}'", Path, Row, Column);
}

std::string quoteCell(std::string_view Text) {
  constexpr size_t Most = 60;
  return fmt::format("{:?}{}", Text.substr(0, Most),
                     Text.size() > Most ? "..." : "");
}

} // namespace ingot::runtime
