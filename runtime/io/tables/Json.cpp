/// \file
/// JSON Lines, or one JSON array of records, as a table.

#include "runtime/io/tables/TableFile.h"

#include "runtime/io/formats/Limits.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <nlohmann/json.hpp>

#include <deque>
#include <set>
#include <unordered_map>

namespace ingot::runtime {

namespace {

/// The selected columns that have each name.
using Places = std::unordered_map<std::string, std::vector<size_t>>;

class JsonTable final : public TableFile {
public:
  JsonTable(DataFile Whole, const Selection &Wanted);

  std::unique_ptr<Rows> rows(Range Part, uint64_t Before) const override;
  uint64_t guessStart(uint64_t Offset) const override;

  /// Up to the end of the last record.
  std::string_view text() const { return Content.substr(0, Body.End); }
  /// Passes over what lies between records.
  uint64_t skipGap(uint64_t Offset) const {
    return Body.End - trimStart(text().substr(Offset)).size();
  }

  DataFile File;
  Places Selected;
  size_t Columns = 0;

private:
  static std::string_view trimStart(std::string_view Rest);
  void findNames(const Selection &Wanted);
};

/// Takes each record's events from the parser.
class JsonRows final : public Rows, public nlohmann::json::json_sax_t {
public:
  JsonRows(const JsonTable &Table, Range Part, uint64_t Before)
      : Table(Table), At(Table.skipGap(Part.First)), End(Part.End),
        Released(At) {
    Number = Before;
  }

  bool next() override;
  uint64_t position() const override { return At; }

  /// If set, it is called with the name of each field.
  std::function<void(const std::string &)> NoteName;

  bool null() override { return add({}); }
  bool boolean(bool Value) override {
    return add(Cell::ofInteger(Value, Cell::Kind::Truth));
  }
  bool number_integer(int64_t Value) override {
    return add(Cell::ofInteger(Value));
  }
  bool number_unsigned(uint64_t Value) override {
    return Value <= INT64_MAX ? number_integer(static_cast<int64_t>(Value))
                              : number_float(static_cast<double>(Value),
                                             std::to_string(Value));
  }
  bool number_float(double Value, const std::string &Spelling) override {
    return add(Cell::ofReal(Value, Cell::Kind::Real, keep(Spelling)));
  }
  bool string(std::string &Text) override {
    return add(Cell::ofText(trim(keep(Text))));
  }
  bool binary(binary_t &) override { return false; }
  bool start_object(size_t) override;
  bool key(std::string &Key) override;
  bool end_object() override;
  bool start_array(size_t) override;
  bool end_array() override;
  bool parse_error(size_t, const std::string &,
                   const nlohmann::json::exception &Failure) override;

private:
  std::string_view takeRecord();
  std::string_view keep(const std::string &Text);
  bool add(const Cell &Value);
  bool refuse(std::string Why) {
    Fault = std::move(Why);
    return false;
  }

  const JsonTable &Table;
  uint64_t At, End, Released;
  /// The record, if it had to be mended.
  std::string Copy;
  std::deque<std::string> Texts;
  size_t TextsUsed = 0;

  /// The field in progress, and where each enclosing object's part of it ends.
  std::string Name;
  std::vector<size_t> Prefixes;
  const std::vector<size_t> *Columns = nullptr;
  /// How deep the parser is within a list, where names mean nothing.
  size_t InList = 0;
  Cell List;
  /// Where the list that began last starts in Items, until some list ends.
  std::optional<size_t> Innermost;
};

} // namespace

std::string_view JsonTable::trimStart(std::string_view Rest) {
  for (size_t Before = 0; Before != Rest.size();) {
    Before = Rest.size();
    Rest.remove_prefix(
        std::min(Rest.find_first_not_of(" \t\r\n,"), Rest.size()));
    if (Rest.starts_with(ByteOrderMark))
      Rest.remove_prefix(ByteOrderMark.size());
  }
  return Rest;
}

JsonTable::JsonTable(DataFile Whole, const Selection &Wanted)
    : File(std::move(Whole)) {
  Format = "jsonl";
  Content = asText(File.Content.Bytes);
  Body.End = Content.size();
  Body.First = skipGap(0);
  if (std::string_view All = trim(text()); All.starts_with('[')) {
    if (!All.ends_with(']'))
      throw Error("'{}' is truncated: its list of records is never closed",
                  File.Path);
    Body.End = &All.back() - text().data();
    Body.First = skipGap(Body.First + 1);
  }
  findNames(Wanted);
  if (Names.empty() && Body.size() == 0)
    throw Error("'{}' has no records", File.Path);
  for (size_t Place : findColumns(File.Path, Names, Wanted.Columns))
    Selected[Names[Place]].push_back(Columns++);
}

/// A record may leave a field out, so it reads on until it has met them all.
void JsonTable::findNames(const Selection &Wanted) {
  constexpr uint64_t LeastRecords = 1000;
  std::set<std::string> Sought, Seen;
  for (const std::string &Name : Wanted.Columns)
    Sought.insert(foldName(Name));
  JsonRows Records(*this, Body, 0);
  Records.NoteName = [&](const std::string &Name) {
    if (Seen.size() < limits::Columns && Seen.insert(Name).second) {
      Names.push_back(Name);
      Sought.erase(foldName(Name));
    }
  };
  while ((Records.Number < LeastRecords || !Sought.empty()) && Records.next())
    if (!Records.Fault.empty() && !Sought.empty())
      throw Error("'{}', row {}: {}", File.Path, Records.Number, Records.Fault);
}

std::unique_ptr<Rows> JsonTable::rows(Range Part, uint64_t Before) const {
  return std::make_unique<JsonRows>(*this, Part, Before);
}

uint64_t JsonTable::guessStart(uint64_t Offset) const {
  for (Offset = text().find('\n', Offset); Offset != std::string_view::npos;
       Offset = text().find('\n', Offset)) {
    Offset = skipGap(Offset);
    if (text().substr(Offset).starts_with('{'))
      return Offset;
  }
  return Body.End;
}

/// Finds where the object at hand ends. Python writes a missing number as NaN,
/// which is no JSON, and becomes null here.
std::string_view JsonRows::takeRecord() {
  std::string_view Rest = Table.text().substr(At, limits::RowBytes);
  Copy.clear();
  size_t Copied = 0;
  bool InText = false;
  for (size_t Next = 0, Depth = 0; Next < Rest.size() && Rest.front() == '{';
       ++Next) {
    char Byte = Rest[Next];
    if (InText || Byte == '"') {
      Next += Byte == '\\' ? 1 : 0;
      InText ^= Byte == '"';
    } else if (Byte == 'N' && Rest.substr(Next).starts_with("NaN")) {
      Copy.append(Rest.substr(Copied, Next - Copied)).append("null");
      Copied = Next + 3;
    } else if (Byte == '{') {
      ++Depth;
    } else if (Byte == '}' && --Depth == 0) {
      At += Next + 1;
      Rest = Rest.substr(Copied, Next + 1 - Copied);
      return Copied == 0 ? Rest : Copy.append(Rest);
    }
  }
  if (Rest.front() != '{')
    Fault = "a record must be an object, in braces";
  else if (Rest.size() == limits::RowBytes)
    Fault = "the record is never closed, or is longer than 4 MiB, which is the "
            "limit";
  else
    Fault = "the record is never closed; the file may be truncated";
  At = std::min(Table.text().find('\n', At), Table.Body.End);
  return "";
}

bool JsonRows::next() {
  if (At - Released >= SharedBytes::Piece || At >= End) {
    const SharedBytes &Content = Table.File.Content;
    Content.evict(Content.Bytes.subspan(Released, At - Released));
    Released = At;
  }
  if (At >= End)
    return false;
  clear();
  ++Number;
  Cells.assign(Table.Columns, {});
  TextsUsed = InList = 0;
  Prefixes.clear();
  Name.clear();
  Columns = nullptr;
  if (std::string_view Record = takeRecord(); !Record.empty())
    nlohmann::json::sax_parse(Record.begin(), Record.end(), this);
  At = Table.skipGap(At);
  return true;
}

std::string_view JsonRows::keep(const std::string &Text) {
  if (!Columns)
    return "";
  if (TextsUsed == Texts.size())
    Texts.emplace_back();
  return Texts[TextsUsed++] = Text;
}

bool JsonRows::add(const Cell &Value) {
  if (NoteName && InList == 0)
    NoteName(Name);
  if (Columns && InList != 0)
    Items.push_back(Value);
  else if (Columns)
    for (size_t Column : *Columns)
      Cells[Column] = Value;
  return true;
}

bool JsonRows::start_object(size_t) {
  if (Columns)
    return refuse(fmt::format("column '{}' holds a record, which no input can "
                              "hold; name a field of it, as in \"a.b\"",
                              Name));
  if (Prefixes.size() == limits::Nesting)
    return refuse(fmt::format("the record is nested more than {} deep, which "
                              "is the limit",
                              limits::Nesting));
  if (InList != 0) {
    ++InList;
    return true;
  }
  if (!Prefixes.empty())
    Name += '.';
  Prefixes.push_back(Name.size());
  return true;
}

bool JsonRows::key(std::string &Key) {
  constexpr size_t LongestName = 4096;
  if (InList != 0)
    return true;
  Name.resize(Prefixes.back());
  Name.append(Key, 0, LongestName - std::min(LongestName, Name.size()));
  auto Found = Table.Selected.find(Name);
  Columns = Found == Table.Selected.end() ? nullptr : &Found->second;
  return true;
}

bool JsonRows::end_object() {
  if (InList != 0)
    --InList;
  else
    Prefixes.pop_back();
  return true;
}

bool JsonRows::start_array(size_t) {
  if (InList++ == 0)
    List = {Cell::Kind::List, {}, 0, 0, {Items.size(), 0}};
  Innermost = Items.size();
  return true;
}

bool JsonRows::end_array() {
  if (--InList != 0 && Innermost)
    noteInnerList(List, static_cast<int64_t>(Items.size() - *Innermost));
  Innermost.reset();
  List.Items.End = Items.size();
  return InList != 0 || add(List);
}

bool JsonRows::parse_error(size_t, const std::string &,
                           const nlohmann::json::exception &Failure) {
  std::string_view Cause = Failure.what();
  if (size_t Start = Cause.find(" - "); Start != std::string_view::npos)
    Cause.remove_prefix(Start + 3);
  bool IsEncoding = Cause.find("UTF-8") != std::string_view::npos;
  return refuse(fmt::format(
      "the record is not valid JSON: {}{}", Cause.substr(0, Cause.find(';')),
      IsEncoding ? "; give the reader its `encoding`, or save it as UTF-8"
                 : ""));
}

std::unique_ptr<TableFile> openJson(const DataFile &File,
                                    const Selection &Wanted) {
  return std::make_unique<JsonTable>(File, Wanted);
}

} // namespace ingot::runtime
