#include "runtime/io/tables/CsvText.h"

#include "runtime/io/formats/Limits.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace ingot::runtime {

static bool endsLine(char Byte) { return Byte == '\n' || Byte == '\r'; }

std::string_view firstLine(std::string_view Text) {
  return {Text.begin(), std::ranges::find_if(Text, endsLine)};
}

std::string_view afterLine(std::string_view Text) {
  Text.remove_prefix(firstLine(Text).size());
  return Text.substr(Text.starts_with("\r\n") ? 2 : !Text.empty());
}

void Splitter::endRow(size_t Length) {
  Row = Rest.substr(0, Length);
  Rest.remove_prefix(Length);
  Rest.remove_prefix(Rest.starts_with("\r\n") ? 2 : !Rest.empty());
}

/// Most rows are one line with no doubled quote, and their separators and
/// quotes are found many at a time. False for any other.
bool Splitter::splitQuickly() {
  constexpr size_t Lanes = 32;
  using Block = char __attribute__((ext_vector_type(Lanes)));
  using Flags = bool __attribute__((ext_vector_type(Lanes)));
  const char *Text = std::to_address(Rest.begin());
  const char Between = Separator;
  // The byte after a quote is looked at too.
  size_t Reach = std::min(Rest.size() - 1, limits::RowBytes);
  size_t Count = 0;
  size_t Start = 0;
  // 1 within quotes, and 2 after them.
  size_t Quotes = 0;
  for (size_t At = 0; At + Lanes <= Reach && Count + Lanes < limits::Columns;
       At += Lanes) {
    if (Count + Lanes > Room.size())
      Room.resize(2 * (Count + Lanes));
    std::string_view *Out = Room.data();
    Block Bytes;
    std::memcpy(&Bytes, Text + At, Lanes);
    auto Stops = std::bit_cast<uint32_t>(__builtin_convertvector(
        (Bytes == Between) | (Bytes == '"') | (Bytes == '\n') | (Bytes == '\r'),
        Flags));
    for (; Stops != 0; Stops &= Stops - 1) {
      size_t End = At + std::countr_zero(Stops);
      char Stop = Text[End];
      if (Stop == '"') [[unlikely]] {
        HasQuotes = true;
        if (Quotes++ == 0
                ? End != Start
                : Text[End + 1] != Between && !endsLine(Text[End + 1]))
          return false;
      } else if (Quotes == 1) [[unlikely]] {
        if (Stop != Between)
          return false;
      } else {
        Out[Count++] = trim({Text + Start + Quotes / 2, End - Start - Quotes});
        Start = End + 1;
        Quotes = 0;
        if (Stop != Between) {
          Cells = {Out, Count};
          endRow(End);
          return true;
        }
      }
    }
  }
  return false;
}

const char *Splitter::readQuoted(std::string_view &Line) {
  HasQuotes = true;
  size_t Close = 0;
  bool Doubled = false;
  while ((Close = Line.find('"', Close + 1)) != std::string_view::npos &&
         Line.substr(Close).starts_with("\"\"")) {
    Doubled = true;
    ++Close;
  }
  if (Close == std::string_view::npos) {
    Room.emplace_back();
    return "the quote that opens this cell is never closed; close it, and "
           "write a quote inside a cell as \"\"";
  }
  std::string_view Cell = Line.substr(1, Close - 1);
  if (Doubled) {
    std::string &Copy = Unescaped.emplace_back();
    for (size_t At = 0; At < Cell.size(); At += Cell[At] == '"' ? 2 : 1)
      Copy += Cell[At];
    Cell = Copy;
  }
  Room.push_back(trim(Cell));
  Line.remove_prefix(Close + 1);
  while (Separator != ' ' && Line.starts_with(' '))
    Line.remove_prefix(1);
  if (!Line.empty() && !separates(Line.front()) && !endsLine(Line.front()))
    return "text follows the quote that closes this cell; write a quote inside "
           "a cell as \"\"";
  return nullptr;
}

/// Leaves \p Line at the row's end.
const char *Splitter::splitCells(std::string_view &Line, bool MayQuote) {
  auto AtEnd = [&] { return Line.empty() || endsLine(Line.front()); };
  for (;;) {
    while (Line.starts_with(' ') ||
           (Separator == ' ' && Line.starts_with('\t')))
      Line.remove_prefix(1);
    if (Separator == ' ' && !Room.empty() && AtEnd())
      return nullptr;
    if (MayQuote && Line.starts_with('"')) {
      if (const char *Fault = readQuoted(Line))
        return Fault;
    } else {
      size_t End = 0;
      while (End < Line.size() && !separates(Line[End]) && !endsLine(Line[End]))
        ++End;
      Room.push_back(trim(Line.substr(0, End)));
      Line.remove_prefix(End);
    }
    if (AtEnd())
      return nullptr;
    if (Room.size() == limits::Columns)
      return "the row has more than 65536 cells, which is the limit";
    Line.remove_prefix(1);
  }
}

const char *Splitter::split(bool MayQuote) {
  Room.clear();
  if (!Unescaped.empty())
    Unescaped.clear();
  std::string_view Offered = Rest.substr(0, limits::RowBytes);
  std::string_view Line = Offered;
  const char *Fault = splitCells(Line, MayQuote);
  Cells = Room;
  if (!Fault && Line.empty() && Offered.size() < Rest.size())
    Fault = "the row is longer than 4 MiB, which is the limit";
  endRow(Fault ? firstLine(Rest).size() : Offered.size() - Line.size());
  SpansLines = HasQuotes && firstLine(Row).size() != Row.size();
  return Fault;
}

const char *Splitter::next() {
  HasQuotes = SpansLines = false;
  if (Rest.starts_with(ByteOrderMark))
    Rest.remove_prefix(ByteOrderMark.size());
  if (Separator != ' ' && !Rest.empty() && splitQuickly())
    return nullptr;
  HasQuotes = false;
  return split(/*MayQuote=*/true);
}

const char *Splitter::againWithoutQuotes() {
  Rest = {Row.begin(), Rest.end()};
  return split(/*MayQuote=*/false);
}

} // namespace ingot::runtime
