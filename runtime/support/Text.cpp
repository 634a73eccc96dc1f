#include "runtime/support/Text.h"

#include "runtime/abi/Credentials.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

namespace ingot::runtime {

std::vector<std::string_view> split(std::string_view Text, char Separator) {
  std::vector<std::string_view> Pieces;
  for (;;) {
    size_t End = Text.find(Separator);
    Pieces.push_back(Text.substr(0, End));
    if (End == std::string_view::npos)
      return Pieces;
    Text.remove_prefix(End + 1);
  }
}

static size_t editDistance(std::string_view A, std::string_view B) {
  std::vector<size_t> Row(B.size() + 1);
  std::iota(Row.begin(), Row.end(), 0);
  for (char Letter : A) {
    size_t Diagonal = Row[0]++;
    for (size_t J = 1; J < Row.size(); ++J) {
      size_t Replace = Diagonal + (Letter == B[J - 1] ? 0 : 1);
      Diagonal = Row[J];
      Row[J] = std::min({Replace, Row[J] + 1, Row[J - 1] + 1});
    }
  }
  return Row.back();
}

std::string suggest(std::string_view Name,
                    std::span<const std::string> Candidates) {
  const std::string *Nearest = nullptr;
  size_t Least = std::max<size_t>(2, Name.size() / 3) + 1;
  for (const std::string &Candidate : Candidates) {
    bool Abbreviates = Name.size() > 2 && Candidate.starts_with(Name);
    size_t Distance = Abbreviates ? 1 : editDistance(Name, Candidate);
    if (Distance < Least) {
      Least = Distance;
      Nearest = &Candidate;
    }
  }
  return Nearest ? fmt::format("; did you mean '{}'?", *Nearest) : "";
}

std::string listSome(std::span<const std::string> Items) {
  size_t Shown = std::min<size_t>(Items.size(), 8);
  std::string Text;
  for (const std::string &Item : Items.first(Shown))
    Text += "\n  " + Item;
  if (Shown < Items.size())
    Text += fmt::format("\n  and {} more", Items.size() - Shown);
  return Text;
}

std::string formatShape(std::span<const int64_t> Shape) {
  return fmt::format("[{}]", fmt::join(Shape, ", "));
}

/// In one write, so that the lines of several processes do not mix. A mistyped
/// argument is quoted, and may be a URL with credentials.
static void tell(std::string_view Kind, std::string_view Message) {
  std::string Line =
      fmt::format("{}: {}\n", Kind, abi::withoutCredentials(Message));
  (void)std::fwrite(Line.data(), 1, Line.size(), stderr);
}

static bool &notesAreMuted() {
  static bool Muted = false;
  return Muted;
}

void muteNotes() { notesAreMuted() = true; }

void note(std::string_view Message) {
  if (!notesAreMuted())
    tell("note", Message);
}

void warn(std::string_view Message) { tell("warning", Message); }

void reportError(std::string_view Message) { tell("error", Message); }

} // namespace ingot::runtime
