#include "compiler/driver/Diff.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

#include <dtl/dtl.hpp>

using namespace llvm;

namespace ingot {

static constexpr size_t ContextLines = 3;

namespace {
struct Edit {
  char Mark;
  StringRef Line;
  /// How many lines of each text come before it.
  size_t Old, New;
};
} // namespace

static std::string dropNumbering(StringRef Line) {
  std::string Key;
  for (Line = Line.ltrim(); !Line.empty();) {
    Key += Line.front();
    bool Numbered = Line.front() == '%' || Line.starts_with("#loc");
    Line = Line.drop_front();
    if (Numbered)
      Line = Line.drop_while([](char C) { return isAlnum(C) || C == '_'; });
  }
  return Key;
}

static SmallVector<StringRef> splitLines(StringRef Text) {
  SmallVector<StringRef> Lines;
  if (Text = Text.rtrim('\n'); !Text.empty())
    Text.split(Lines, '\n');
  return Lines;
}

static std::vector<Edit> findEdits(ArrayRef<StringRef> Before,
                                   ArrayRef<StringRef> After) {
  StringMap<unsigned> Keys;
  auto Number = [&](ArrayRef<StringRef> Lines) {
    std::vector<unsigned> Numbers;
    for (StringRef Line : Lines)
      Numbers.push_back(
          Keys.try_emplace(dropNumbering(Line), Keys.size()).first->second);
    return Numbers;
  };
  std::vector<unsigned> OldKeys = Number(Before), NewKeys = Number(After);
  dtl::Diff<unsigned> Search(OldKeys, NewKeys);
  Search.compose();

  std::vector<Edit> Edits;
  size_t Old = 0, New = 0;
  for (const auto &Step : Search.getSes().getSequence()) {
    bool InOld = Step.second.type != dtl::SES_ADD;
    bool InNew = Step.second.type != dtl::SES_DELETE;
    Edits.push_back({InOld ? (InNew ? ' ' : '-') : '+',
                     InNew ? After[New] : Before[Old], Old, New});
    Old += InOld;
    New += InNew;
  }
  return Edits;
}

static void printHunk(ArrayRef<Edit> Hunk, raw_ostream &Out) {
  auto Span = [&](size_t Earlier, char Other) {
    size_t Count = count_if(Hunk, [&](auto &E) { return E.Mark != Other; });
    return formatv("{0},{1}", Earlier + (Count != 0), Count).str();
  };
  Out << "@@ -" << Span(Hunk.front().Old, '+') << " +"
      << Span(Hunk.front().New, '-') << " @@\n";
  for (const Edit &Each : Hunk)
    Out << Each.Mark << Each.Line << "\n";
}

std::string diffStages(StringRef Before, StringRef After) {
  std::vector<Edit> Edits = findEdits(splitLines(Before), splitLines(After));
  std::vector<std::pair<size_t, size_t>> Hunks;
  for (auto [Place, Each] : enumerate(Edits)) {
    if (Each.Mark == ' ')
      continue;
    size_t First = Place - std::min(Place, ContextLines);
    if (Hunks.empty() || Hunks.back().second < First)
      Hunks.emplace_back(First, 0);
    Hunks.back().second = std::min(Place + ContextLines + 1, Edits.size());
  }
  std::string Text;
  raw_string_ostream Out(Text);
  for (auto [First, End] : Hunks)
    printHunk(ArrayRef(Edits).slice(First, End - First), Out);
  return Text;
}

} // namespace ingot
