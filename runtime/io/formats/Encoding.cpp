#include "runtime/io/formats/Encoding.h"

#include "runtime/abi/Credentials.h"
#include "runtime/io/formats/Utf8.h"
#include "runtime/support/DataType.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>

namespace ingot::runtime {

static size_t lineAt(std::string_view Text, size_t Offset) {
  return 1 + std::ranges::count(Text.substr(0, Offset), '\n');
}

/// iconv's name, or nothing for UTF-8.
static std::string chooseEncoding(std::string_view Text,
                                  std::string_view Stated) {
  using namespace std::string_view_literals;
  if (Text.starts_with("\xff\xfe\0\0"sv) || Text.starts_with("\0\0\xfe\xff"sv))
    return "UTF-32";
  if (Text.starts_with("\xff\xfe") || Text.starts_with("\xfe\xff"))
    return "UTF-16";
  // These are Python's names.
  std::string Name = abi::lowered(Stated);
  if (Text.starts_with(ByteOrderMark) || Name == "utf-8" || Name == "utf-8-sig")
    return "";
  if (Name == "utf-16-le" || Name == "utf-16-be" || Name == "latin-1")
    Name.erase(Name.rfind('-'), 1);
  return Name;
}

static void transcode(const DataFile &File, const std::string &Encoding,
                      Sink &To) {
  iconv_t State = ::iconv_open("UTF-8", Encoding.c_str());
  if (reinterpret_cast<intptr_t>(State) == -1)
    throw Error("cannot read '{}' as {:?}: the C library has no such encoding; "
                "`iconv -l` lists those that it has",
                File.Path, Encoding);
  std::unique_ptr<void, int (*)(iconv_t)> Close(State, ::iconv_close);

  std::string_view Text = asText(File.Content.Bytes);
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
  char *In = const_cast<char *>(Text.data());
  PageReleaser Pages(File.Content);
  std::string Buffer(1 << 16, '\0');
  // A last call, with no input, gives a letter that has waited for its accent.
  for (size_t Left = Text.size(), Calls = 1; Calls != 0;) {
    Calls = Left;
    char *Out = Buffer.data();
    size_t Room = Buffer.size();
    if (::iconv(State, Left == 0 ? nullptr : &In, &Left, &Out, &Room) ==
            SIZE_MAX &&
        errno != E2BIG)
      throw Error("'{}' is not valid {}: see line {}, at byte {}; name its "
                  "encoding with `encoding`, or save it as UTF-8",
                  File.Path, Encoding, lineAt(Text, Text.size() - Left),
                  Text.size() - Left);
    To.add(Buffer.data(), Buffer.size() - Room);
    Pages.reach(Text.size() - Left);
  }
}

DataFile decodeText(const Object &Source, const DataFile &File,
                    std::string_view Encoding) {
  std::string Name = chooseEncoding(asText(File.Content.Bytes), Encoding);
  if (Name.empty())
    return File;
  return checkDataFile(
      File.Path, convertInCache(Source, "utf-8 from " + Name,
                                [&](Sink &To) { transcode(File, Name, To); }));
}

void failNotUtf8(std::string_view Path, std::string_view Text, size_t Offset) {
  throw Error("'{}' is not valid UTF-8: byte {:#04x} at offset {}, on line {}, "
              "and no byte-order mark says what it is\n  give the reader its "
              "encoding, as in encoding = \"{}\", or save it as UTF-8",
              Path, static_cast<uint8_t>(Text[Offset]), Offset,
              lineAt(Text, Offset),
              Text.substr(0, Offset + 2).find('\0') == std::string_view::npos
                  ? "windows-1252"
                  : "utf-16le");
}

void checkIsText(const DataFile &File, Range Part) {
  constexpr uint64_t Ones = 0x0101010101010101;
  std::string_view Text = asText(File.Content.Bytes);
  for (size_t At = Part.First; At < Part.End;) {
    if (At + sizeof(uint64_t) <= Part.End) {
      // Whether all eight bytes lie from 1 to 127.
      auto Word = loadUnaligned<uint64_t>(&File.Content.Bytes[At]);
      if (((Word | (Word - Ones)) & Ones << 7) == 0) {
        At += sizeof(Word);
        continue;
      }
    }
    std::optional<Character> Next = decodeCharacter(Text.substr(At));
    if (!Next || Next->Code == 0)
      failNotUtf8(File.Path, Text, At);
    At += Next->Spelling.size();
  }
}

} // namespace ingot::runtime
