#include "runtime/io/formats/CsvText.h"

#include "runtime/io/formats/Limits.h"
#include "runtime/io/formats/Utf8.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>

namespace ingot::runtime {

static size_t rowAt(std::string_view Text, size_t Offset) {
  return 1 + std::ranges::count(Text.substr(0, Offset), '\n');
}

static void checkNotWorkbook(const DataFile &File) {
  std::string_view Text = asText(File.Content.Bytes);
  if (Text.starts_with("PK\3\4") || Text.starts_with("\xd0\xcf\x11\xe0"))
    throw Error("'{}' is a workbook or an archive, not text; save the sheet as "
                "CSV",
                File.Path);
}

const char *findEncoding(const DataFile &File) {
  checkNotWorkbook(File);
  std::string_view Text = asText(File.Content.Bytes);
  if (Text.starts_with(std::string_view("\xff\xfe\0\0", 4)))
    return "UTF-32";
  if (Text.starts_with("\xff\xfe") || Text.starts_with("\xfe\xff"))
    return "UTF-16";
  if (Text.size() >= 4 && (Text[0] == 0) != (Text[1] == 0) &&
      (Text[0] == 0 ? Text[2] : Text[3]) == 0)
    return Text[0] == 0 ? "UTF-16BE" : "UTF-16LE";

  std::optional<size_t> Invalid;
  size_t Valid = 0;
  size_t Strays = 0;
  PageReleaser Pages(File.Content);
  for (size_t At = 0; At < Text.size();) {
    if (Text[At] == 0)
      throw Error("'{}' is not text: line {} has a zero byte; save it as CSV",
                  File.Path, rowAt(Text, At));
    std::optional<Character> Next = decodeCharacter(Text.substr(At));
    if (!Next && Strays++ == 0)
      Invalid = At;
    Valid += Next && Next->Spelling.size() > 1;
    At += Next ? Next->Spelling.size() : 1;
    Pages.reach(At);
  }
  // Two letters of Windows-1252 can be UTF-8 by chance, but seldom.
  if (Invalid && (Text.starts_with(ByteOrderMark) || Valid * 20 >= Strays))
    throw Error("'{}' mixes UTF-8 with another encoding: line {} has the byte "
                "{:#04x}; save it all as UTF-8",
                File.Path, rowAt(Text, *Invalid),
                static_cast<uint8_t>(Text[*Invalid]));
  return Invalid ? "WINDOWS-1252" : nullptr;
}

void transcode(const DataFile &File, const char *Encoding, Sink &To) {
  iconv_t State = ::iconv_open("UTF-8", Encoding);
  if (reinterpret_cast<intptr_t>(State) == -1)
    throw Error("'{}' is in {}, which this system's C library cannot convert; "
                "save it as UTF-8",
                File.Path, Encoding);
  std::unique_ptr<void, int (*)(iconv_t)> Close(State, ::iconv_close);

  std::string_view Text = asText(File.Content.Bytes);
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
  char *In = const_cast<char *>(Text.data());
  PageReleaser Pages(File.Content);
  std::string Buffer(1 << 16, '\0');
  for (size_t Left = Text.size(); Left != 0;) {
    char *Out = Buffer.data();
    size_t Room = Buffer.size();
    if (::iconv(State, &In, &Left, &Out, &Room) == SIZE_MAX && errno != E2BIG)
      throw Error("'{}' is neither UTF-8 nor valid {}: see line {}, at byte "
                  "{}; save it as UTF-8",
                  File.Path, Encoding, rowAt(Text, Text.size() - Left),
                  Text.size() - Left);
    To.add(Buffer.data(), Buffer.size() - Room);
    Pages.reach(Text.size() - Left);
  }
}

std::string_view trim(std::string_view Text) {
  auto IsPlain = [](char Byte) { return Byte > ' ' && Byte < 0x7f; };
  if (Text.empty() || (IsPlain(Text.front()) && IsPlain(Text.back())))
    return Text;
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

static bool endsLine(char Byte) { return Byte == '\n' || Byte == '\r'; }

const char *RowReader::readQuoted(std::string_view &Line) {
  size_t Close = 0;
  bool Doubled = false;
  while ((Close = Line.find('"', Close + 1)) != std::string_view::npos &&
         Line.substr(Close).starts_with("\"\"")) {
    Doubled = true;
    ++Close;
  }
  if (Close == std::string_view::npos) {
    Cells.emplace_back();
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
  Cells.push_back(trim(Cell));
  Line.remove_prefix(Close + 1);
  Line.remove_prefix(std::min(Line.find_first_not_of(' '), Line.size()));
  if (!Line.empty() && Line.front() != Separator && !endsLine(Line.front()))
    return "text follows the quote that closes this cell; write a quote inside "
           "a cell as \"\"";
  return nullptr;
}

const char *RowReader::next() {
  ++Row;
  Cells.clear();
  Unescaped.clear();
  if (Rest.starts_with(ByteOrderMark))
    Rest.remove_prefix(ByteOrderMark.size());
  std::string_view Line = Rest.substr(0, limits::RowBytes);
  size_t Offered = Line.size();
  for (;;) {
    while (Line.starts_with(' '))
      Line.remove_prefix(1);
    if (Line.starts_with('"')) {
      if (const char *Fault = readQuoted(Line))
        return Fault;
    } else {
      size_t End = 0;
      while (End < Line.size() && Line[End] != Separator &&
             !endsLine(Line[End]))
        ++End;
      Cells.push_back(trim(Line.substr(0, End)));
      Line.remove_prefix(End);
    }
    if (Line.empty() || endsLine(Line.front()))
      break;
    if (Cells.size() == limits::Columns)
      return "the row has more than 65536 cells, which is the limit";
    Line.remove_prefix(1);
  }
  if (Line.empty() && Offered < Rest.size())
    return "the row is longer than 4 MiB, which is the limit";
  Rest.remove_prefix(Offered - Line.size());
  if (!Rest.empty())
    Rest.remove_prefix(Rest.starts_with("\r\n") ? 2 : 1);
  return nullptr;
}

bool RowReader::isBlank() const {
  // DOS ends a file with a control-Z.
  return std::ranges::all_of(Cells, [](std::string_view Cell) {
    return Cell.empty() || Cell == "\x1a";
  });
}

} // namespace ingot::runtime
