#include "frontend/syntax/Diagnostics.h"

#include "runtime/abi/Credentials.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Unicode.h"

using namespace llvm;

namespace ingot::frontend {

void failWithNotes(Remark Fault, std::vector<Remark> Notes) {
  ModelError Failure(Fault.Where, std::move(Fault.Text));
  Failure.Notes = std::move(Notes);
  throw std::move(Failure);
}

void failRepeated(Span Where, const Twine &What, Span First) {
  failWithNotes({Where, (What + " appears twice").str()},
                {{First, "the first is here"}});
}

void failUnavailable(Span Where, const Twine &What) {
  fail(Where, "{0} is not available in this version", What.str());
}

/// Edits that turn one name into the other, where a swap is one and case is
/// free.
static unsigned countTypos(StringRef A, StringRef B, unsigned Most) {
  unsigned Edits = A.edit_distance_insensitive(B, true, Most + 1);
  bool Swapped = Edits == 2 && std::ranges::is_permutation(A, B);
  return Swapped ? 1 : Edits;
}

std::string suggest(StringRef Name, ArrayRef<StringRef> Candidates) {
  constexpr size_t LongestWord = 128;
  if (Name.size() > LongestWord)
    return "";
  unsigned Most = (Name.size() + 1) / 3;
  unsigned Fewest = Most + 1;
  StringRef Nearest;
  for (StringRef Candidate : Candidates) {
    unsigned Typos = countTypos(Name, Candidate, Most);
    if (Typos < Fewest && Candidate != Name && !Candidate.starts_with("_")) {
      Fewest = Typos;
      Nearest = Candidate;
    }
  }
  return Nearest.empty() ? "" : ("; did you mean '" + Nearest + "'?").str();
}

std::string countNoun(size_t Count, StringRef One, StringRef Many) {
  return formatv("{0} {1}", Count, Count == 1 ? One : Many);
}

std::string starCredentials(StringRef Line) {
  std::string Starred = Line.str();
  std::vector<bool> Marks = abi::markCredentials(Line);
  for (size_t At = 0; At < Line.size(); ++At) {
    if (!Marks[At])
      continue;
    StringRef Rest = Line.drop_front(At);
    if (Rest.starts_with("{{") || Rest.front() == '\\')
      ++At;
    else if (Rest.front() == '{' && Rest.contains('}'))
      At += Rest.find('}');
    else if (!StringRef(":@?&=#{}").contains(Rest.front()))
      Starred[At] = '*';
  }
  return Starred;
}

/// The first character of \p Rest as a terminal can show it. Advances \p Rest.
static StringRef takeGlyph(StringRef &Rest) {
  StringRef Glyph = Rest.take_front(getNumBytesForUTF8(Rest.front()));
  if (sys::unicode::columnWidthUTF8(Glyph) < 0)
    Glyph = Glyph.take_front();
  Rest = Rest.drop_front(Glyph.size());
  if (Glyph == "\t")
    return "  ";
  return sys::unicode::columnWidthUTF8(Glyph) < 0 ? "?" : Glyph;
}

/// Prints the caret's line, or the nearby part of a long one, and marks it.
static void printExcerpt(raw_ostream &OS, Span Where) {
  constexpr size_t Margin = 120;
  size_t Before = Where.File->locate(Where.Caret).Column - 1;
  size_t LineStart = Where.Caret - Before;
  std::string Line =
      starCredentials(Where.File->text().substr(LineStart).split('\n').first);
  StringRef Rest =
      StringRef(Line)
          .slice(Before - std::min(Before, Margin), Before + Margin)
          .split('\r')
          .first;
  std::string Marks;
  while (!Rest.empty()) {
    size_t Offset = LineStart + (Rest.data() - Line.data());
    StringRef Glyph = takeGlyph(Rest);
    OS << Glyph;
    size_t Start = Marks.size();
    Marks.append(sys::unicode::columnWidthUTF8(Glyph),
                 Offset >= Where.Begin && Offset < Where.End ? '~' : ' ');
    if (Offset == Where.Caret)
      Marks.replace(Start, 1, "^");
  }
  if (!StringRef(Marks).contains('^'))
    Marks += '^';
  OS << '\n' << StringRef(Marks).rtrim() << '\n';
}

void Reporter::print(StringRef Severity, const Remark &Message) {
  if (Message.Where.File)
    OS << Message.Where.str() << ": ";
  OS << Severity << ": " << abi::withoutCredentials(Message.Text) << '\n';
  if (Message.Where.File)
    printExcerpt(OS, Message.Where);
}

void Reporter::printCalls(ArrayRef<Remark> Calls) {
  constexpr size_t Kept = 4;
  if (Calls.size() > 2 * Kept + 1) {
    printCalls(Calls.take_front(Kept));
    print(
        "note",
        {{}, formatv("{0} more calls are left out", Calls.size() - 2 * Kept)});
    Calls = Calls.take_back(Kept);
  }
  for (const Remark &Call : Calls)
    print("note", {Call.Where, "in this call of '" + Call.Text + "'"});
}

static bool isInLibrary(const Remark &Message) {
  return Message.Where.File && Message.Where.File->isLibrary();
}

void Reporter::report(const ModelError &Failure) {
  ArrayRef<Remark> Calls = Failure.Calls;
  ArrayRef<Remark> Outer = Calls.drop_while(isInLibrary);
  if (isInLibrary(Failure.Fault) && !Outer.empty()) {
    print("error", {Outer.front().Where, Failure.Fault.Text});
    print("note", {Failure.Fault.Where,
                   "found in the library's '" + Calls.front().Text + "'"});
    Calls = Outer.drop_front();
  } else {
    print("error", Failure.Fault);
  }
  for (const Remark &Note : Failure.Notes)
    print("note", Note);
  printCalls(Calls);
}

void Reporter::warn(const Remark &Warning) {
  if (Warned.insert(Warning.Where.str()).second)
    print("warning", Warning);
}

} // namespace ingot::frontend
