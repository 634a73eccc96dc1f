#include "frontend/Redaction.h"

#include "frontend/syntax/Diagnostics.h"
#include "frontend/syntax/Lexer.h"
#include "frontend/syntax/Limits.h"
#include "frontend/syntax/Program.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/thread.h"

using namespace llvm;

namespace ingot::frontend {

/// Stands for a byte to drop. No source holds one.
static constexpr char Dropped = '\0';

/// A definition's string may be bare, and then empty.
static bool isQuoted(Span String) {
  return String.text().find_first_of("\"'") == 0;
}

/// The strings of \p Source, less any parentheses around them.
static std::vector<Span> findStrings(const Program &Source) {
  std::vector<Span> Strings = Source.strings();
  for (Span &String : Strings)
    if (String.Begin != String.Caret)
      String = tokenize({String.File, String.Caret, String.End}).front().Where;
  return Strings;
}

/// The runs of a string's characters that stand for themselves. Stars over one
/// change neither how the string parses nor its length. The others are escapes,
/// interpolations, and the characters that another string may write so.
static std::vector<Span> findPlainRuns(Span String) {
  bool Quoted = isQuoted(String);
  StringRef Text = String.File->text();
  std::vector<Span> Runs;
  uint32_t Begin = String.Begin;
  for (uint32_t At = Begin; At < String.End; ++At) {
    if (!StringRef("\\\"'{}\t\n").contains(Text[At]))
      continue;
    Runs.push_back({String.File, Begin, At});
    if (Quoted && (Text[At] == '\\' || Text.substr(At, 2) == "{{"))
      ++At;
    else if (Quoted && Text[At] == '{')
      At = Text.find('}', At);
    Begin = At + 1;
  }
  Runs.push_back({String.File, Begin, String.End});
  return Runs;
}

/// The text of \p File, with every byte still at its offset.
static std::string dropComments(const SourceFile &File,
                                ArrayRef<Span> Strings) {
  std::string Text = File.text().str();
  std::vector<bool> Quoted(Text.size());
  for (Span String : Strings)
    if (String.File == &File)
      std::fill(Quoted.begin() + String.Begin, Quoted.begin() + String.End,
                true);
  bool InComment = false;
  for (auto [Offset, Byte] : llvm::enumerate(Text)) {
    InComment = Byte != '\n' && (InComment || (Byte == '#' && !Quoted[Offset]));
    if (InComment)
      Byte = Dropped;
  }
  return Text;
}

static void hide(Span String, StringRef Public, std::string &Draft) {
  StringRef Text = String.text();
  Draft.replace(String.Begin, Text.size(),
                isQuoted(String)
                    ? starCredentials(Text)
                    : starCredentials(("\"" + Text).str()).substr(1));
  for (Span Run : findPlainRuns(String))
    if (!Public.contains(Run.text()))
      std::fill(Draft.begin() + Run.Begin, Draft.begin() + Run.End, '*');
}

static Snapshot redactHere(const Snapshot &Model) {
  Program Source;
  Source.load(Model.Path, &Model.Files);
  for (const auto &[Name, Value] : Model.Definitions)
    Source.define(Name, Value);

  std::string Public = llvm::join(Model.Used.keys(), "\n") + "\n" +
                       llvm::join(Source.imports(), "\n");
  for (const SourceFile &File : Source.files())
    if (File.isLibrary())
      Public += File.text();

  std::vector<Span> Strings = findStrings(Source);
  Snapshot Result{Model.Path, Model.Files, Model.Definitions};
  size_t Defined = 0;
  for (const SourceFile &File : Source.files()) {
    if (File.isLibrary())
      continue;
    std::string Text = dropComments(File, Strings);
    for (Span String : Strings)
      if (String.File == &File)
        hide(String, Public, Text);
    std::erase(Text, Dropped);
    if (File.name() == CommandLineName)
      Result.Definitions[Defined++].Value = Text.substr(Text.find('=') + 1);
    else
      Result.Files[File.name().str()] = std::move(Text);
  }
  return Result;
}

Snapshot redact(const Snapshot &Model) {
  Snapshot Result;
  llvm::thread(std::optional(limits::StackBytes), [&] {
    Result = redactHere(Model);
  }).join();
  return Result;
}

} // namespace ingot::frontend
