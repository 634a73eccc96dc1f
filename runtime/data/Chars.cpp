#include "runtime/data/Chars.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <map>

namespace ingot::runtime {
namespace {

struct Character {
  char32_t Code;
  std::string_view Spelling;
};

} // namespace

static constexpr char32_t CodePoints = 0x110000;

/// The character that \p Text starts with, if that is valid UTF-8.
static std::optional<Character> decode(std::string_view Text) {
  auto Lead = static_cast<uint8_t>(Text.front());
  if (Lead < 0x80)
    return Character{Lead, Text.substr(0, 1)};
  size_t Length = std::countl_one(Lead);
  if (Length < 2 || Length > 4 || Length > Text.size())
    return std::nullopt;
  char32_t Code = Lead & (0x7f >> Length);
  for (char Next : Text.substr(1, Length - 1)) {
    if ((Next & 0xc0) != 0x80)
      return std::nullopt;
    Code = (Code << 6) | (Next & 0x3f);
  }
  constexpr std::array<char32_t, 3> Least = {0x80, 0x800, 0x10000};
  bool Surrogate = Code >= 0xd800 && Code <= 0xdfff;
  if (Code < Least.at(Length - 2) || Code >= CodePoints || Surrogate)
    return std::nullopt;
  return Character{Code, Text.substr(0, Length)};
}

static size_t lineAt(std::string_view Text, size_t Offset) {
  return 1 + std::ranges::count(Text.substr(0, Offset), '\n');
}

/// Calls \p Visit with each character from \p Start on, and its byte offset.
template <typename Visitor>
static void forEachCharacter(std::string_view Text, size_t Start,
                             std::string_view Name, Visitor Visit) {
  for (size_t At = Start; At < Text.size();) {
    std::optional<Character> Next = decode(Text.substr(At));
    if (!Next)
      throw Error("'{}' is not valid UTF-8: byte {:#04x} at offset {}, on line "
                  "{}; convert it with iconv",
                  Name, static_cast<uint8_t>(Text[At]), At, lineAt(Text, At));
    Visit(*Next, At);
    At += Next->Spelling.size();
  }
}

template <typename Visitor>
static void forEachCharacter(const DataFile &File, Visitor Visit) {
  std::string_view Text = asText(File.Content.Bytes);
  if (Text.starts_with("\xff\xfe") || Text.starts_with("\xfe\xff"))
    throw Error("'{}' is UTF-16, not UTF-8; convert it with iconv", File.Path);
  size_t Start = Text.starts_with(ByteOrderMark) ? ByteOrderMark.size() : 0;
  forEachCharacter(Text, Start, File.Path, Visit);
}

std::string learnVocabulary(const DataFile &File) {
  std::vector<bool> Seen(CodePoints);
  std::map<char32_t, std::string_view> Spellings;
  forEachCharacter(File, [&](Character Next, size_t) {
    if (!Seen[Next.Code]) {
      Seen[Next.Code] = true;
      Spellings[Next.Code] = Next.Spelling;
    }
  });
  std::string Vocabulary;
  for (const auto &[Code, Spelling] : Spellings)
    Vocabulary += Spelling;
  return Vocabulary;
}

Array encodeChars(const DataFile &File, std::string_view Vocabulary) {
  std::vector<int32_t> IdOf;
  int32_t Count = 0;
  forEachCharacter(
      Vocabulary, 0, "the saved vocabulary", [&](Character Next, size_t) {
        IdOf.resize(std::max<size_t>(IdOf.size(), Next.Code + 1), -1);
        IdOf[Next.Code] = Count++;
      });

  Array Result;
  Result.Path = File.Path;
  if (Count > UINT8_MAX + 1)
    Result.Type = Count > UINT16_MAX + 1 ? DataType::U32 : DataType::U16;
  size_t Width = sizeOf(Result.Type);
  // Each id is stored whole, and the next overwrites its zero upper bytes.
  std::vector<std::byte> Ids(File.Content.Bytes.size() * Width +
                             sizeof(int32_t));
  size_t Length = 0;
  forEachCharacter(File, [&](Character Next, size_t At) {
    if (Next.Code >= IdOf.size() || IdOf[Next.Code] < 0)
      throw Error("'{}' has the character {:?} (U+{:04X}) on line {}, which is "
                  "not among the {} of the vocabulary learned in training",
                  File.Path, Next.Spelling, static_cast<uint32_t>(Next.Code),
                  lineAt(asText(File.Content.Bytes), At), Count);
    std::memcpy(&Ids[Length++ * Width], &IdOf[Next.Code], sizeof(int32_t));
  });
  Ids.resize(Length * Width);
  Result.Shape = {static_cast<int64_t>(Length)};
  Result.Elements = SharedBytes::adopt(std::move(Ids));
  return Result;
}

} // namespace ingot::runtime
