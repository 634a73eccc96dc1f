#include "compiler/inspect/ir/Diff.h"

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

/// Where a value gets its name: a line, and which of that line's names.
struct Definition {
  size_t Line, Place;
};

struct Line {
  StringRef Text;
  /// Without indentation, and with no numbers on values or locations.
  std::string Key;
  /// Of each value that it names, in order.
  SmallVector<Definition> Values;
  /// The line of the other text that it is taken for.
  std::optional<size_t> Partner;
};

} // namespace

/// Whether the name in \p Text that \p Rest follows is of a result or an
/// argument.
static bool isDefined(StringRef Text, StringRef Rest) {
  bool IsResult = Text.ltrim().starts_with('%') &&
                  Text.size() - Rest.size() <= Text.find(" = ");
  return IsResult || Rest.starts_with(": ") || Rest.starts_with(" = ");
}

static std::vector<Line> readLines(StringRef Text) {
  SmallVector<StringRef> Pieces;
  if (Text = Text.rtrim('\n'); !Text.empty())
    Text.split(Pieces, '\n');
  std::vector<Line> Lines(Pieces.size());
  // Regions reuse names, so the latest definition counts.
  StringMap<Definition> Latest;
  for (auto [Number, Each, Piece] : enumerate(Lines, Pieces)) {
    Each.Text = Piece;
    for (StringRef Rest = Piece.ltrim(); !Rest.empty();) {
      bool IsValue = Rest.front() == '%';
      bool Numbered = IsValue || Rest.starts_with("#loc");
      Each.Key += Rest.front();
      Rest = Rest.drop_front();
      if (!Numbered)
        continue;
      StringRef Name =
          Rest.take_while([](char C) { return isAlnum(C) || C == '_'; });
      Rest = Rest.drop_front(Name.size());
      if (!IsValue)
        continue;
      if (isDefined(Piece, Rest) || !Latest.contains(Name))
        Latest[Name] = {Number, Each.Values.size()};
      Each.Values.push_back(Latest[Name]);
    }
  }
  return Lines;
}

/// Gives partners to as many lines with equal keys as keep their order.
static void pairLines(MutableArrayRef<Line> Before,
                      MutableArrayRef<Line> After) {
  StringMap<unsigned> Keys;
  auto Number = [&](ArrayRef<Line> Lines) {
    std::vector<unsigned> Numbers;
    for (const Line &Each : Lines)
      Numbers.push_back(Keys.try_emplace(Each.Key, Keys.size()).first->second);
    return Numbers;
  };
  std::vector<unsigned> OldKeys = Number(Before), NewKeys = Number(After);
  dtl::Diff<unsigned> Search(OldKeys, NewKeys);
  Search.compose();

  size_t Old = 0, New = 0;
  for (const auto &Step : Search.getSes().getSequence()) {
    if (Step.second.type == dtl::SES_COMMON) {
      Before[Old].Partner = New;
      After[New].Partner = Old;
    }
    Old += Step.second.type != dtl::SES_ADD;
    New += Step.second.type != dtl::SES_DELETE;
  }
}

static std::vector<Edit> findEdits(ArrayRef<Line> Before,
                                   ArrayRef<Line> After) {
  // A value whose line was rewritten passes for any that is new.
  auto IsSame = [&](Definition Old, Definition New) {
    if (!Before[Old.Line].Partner)
      return !After[New.Line].Partner;
    return Before[Old.Line].Partner == New.Line && Old.Place == New.Place;
  };
  std::vector<Edit> Edits;
  size_t Old = 0, New = 0;
  auto Add = [&](char Mark) {
    Edits.push_back(
        {Mark, Mark == '-' ? Before[Old].Text : After[New].Text, Old, New});
    Old += Mark != '+';
    New += Mark != '-';
  };
  auto AddChangesUpTo = [&](size_t OldEnd, size_t NewEnd) {
    while (Old < OldEnd)
      Add('-');
    while (New < NewEnd)
      Add('+');
  };
  for (auto [Number, Each] : enumerate(Before))
    if (Each.Partner &&
        std::ranges::equal(Each.Values, After[*Each.Partner].Values, IsSame)) {
      AddChangesUpTo(Number, *Each.Partner);
      Add(' ');
    }
  AddChangesUpTo(Before.size(), After.size());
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
  std::vector<Line> Old = readLines(Before), New = readLines(After);
  pairLines(Old, New);
  std::vector<Edit> Edits = findEdits(Old, New);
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
