#include "runtime/io/formats/Chars.h"

#include "runtime/io/formats/Encoding.h"
#include "runtime/io/formats/Utf8.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <map>

namespace ingot::runtime {

static size_t lineAt(std::string_view Text, size_t Offset) {
  return 1 + std::ranges::count(Text.substr(0, Offset), '\n');
}

/// Calls \p Visit with each character from \p Start on, and its byte offset.
template <typename Visitor>
static void forEachCharacter(std::string_view Text, size_t Start,
                             std::string_view Name, Visitor Visit) {
  for (size_t At = Start; At < Text.size();) {
    std::optional<Character> Next = decodeCharacter(Text.substr(At));
    if (!Next)
      failNotUtf8(Name, Text, At);
    Visit(*Next, At);
    At += Next->Spelling.size();
  }
}

template <typename Visitor>
static void forEachCharacter(const DataFile &File, Visitor Visit) {
  std::string_view Text = asText(File.Content.Bytes);
  size_t Start = Text.starts_with(ByteOrderMark) ? ByteOrderMark.size() : 0;
  PageReleaser Pages(File.Content);
  forEachCharacter(Text, Start, File.Path, [&](Character Next, size_t At) {
    Visit(Next, At);
    Pages.reach(At);
  });
}

std::string learnVocabulary(const DataFile &File, std::string_view Known) {
  std::vector<bool> Seen(CodePoints);
  std::map<char32_t, std::string_view> Spellings;
  auto Add = [&](Character Next, size_t) {
    if (!Seen[Next.Code]) {
      Seen[Next.Code] = true;
      Spellings[Next.Code] = Next.Spelling;
    }
  };
  forEachCharacter(Known, 0, "the vocabulary", Add);
  forEachCharacter(File, Add);
  std::string Vocabulary;
  for (const auto &[Code, Spelling] : Spellings)
    Vocabulary += Spelling;
  return Vocabulary;
}

size_t countCharacters(std::string_view Text) {
  return std::ranges::count_if(Text,
                               [](char Byte) { return (Byte & 0xc0) != 0x80; });
}

static DataType idType(std::string_view Vocabulary) {
  size_t Count = countCharacters(Vocabulary);
  if (Count <= UINT8_MAX + 1)
    return DataType::U8;
  return Count <= UINT16_MAX + 1 ? DataType::U16 : DataType::U32;
}

void writeIds(const DataFile &File, std::string_view Vocabulary, Sink &To) {
  std::vector<int32_t> IdOf;
  int32_t Count = 0;
  forEachCharacter(
      Vocabulary, 0, "the saved vocabulary", [&](Character Next, size_t) {
        IdOf.resize(std::max<size_t>(IdOf.size(), Next.Code + 1), -1);
        IdOf[Next.Code] = Count++;
      });

  size_t Width = sizeOf(idType(Vocabulary));
  forEachCharacter(File, [&](Character Next, size_t At) {
    if (Next.Code >= IdOf.size() || IdOf[Next.Code] < 0)
      throw Error("'{}' has the character {:?} (U+{:04X}) on line {}, which is "
                  "not among the {} of the vocabulary learned in training",
                  File.Path, Next.Spelling, static_cast<uint32_t>(Next.Code),
                  lineAt(asText(File.Content.Bytes), At), Count);
    To.add(&IdOf[Next.Code], Width);
  });
}

Array viewIds(const std::string &Path, SharedBytes Ids,
              std::string_view Vocabulary) {
  Array Result;
  Result.Path = Path;
  Result.Type = idType(Vocabulary);
  Result.Shape = {static_cast<int64_t>(Ids.Bytes.size() / sizeOf(Result.Type))};
  Result.Elements = std::move(Ids);
  return Result;
}

Array encodeChars(const DataFile &File, std::string_view Vocabulary) {
  return viewIds(File.Path, convertInMemory([&](Sink &To) {
                   writeIds(File, Vocabulary, To);
                 }),
                 Vocabulary);
}

} // namespace ingot::runtime
