#include "frontend/Redaction.h"

#include "frontend/Limits.h"
#include "frontend/elaborate/Spelling.h"
#include "frontend/syntax/Diagnostics.h"
#include "frontend/syntax/Lexer.h"
#include "frontend/syntax/Program.h"
#include "runtime/abi/Credentials.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/thread.h"

using namespace mlir;

namespace ingot::frontend {

static constexpr unsigned MostTrials = 64;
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

/// The stretches of a string between its quotes and its interpolations.
static std::vector<Span> findPieces(Span String) {
  if (!isQuoted(String))
    return {String};
  StringRef Text = String.File->text();
  std::vector<Span> Pieces;
  uint32_t Begin = String.Begin + 1, End = String.End - 1;
  for (uint32_t I = Begin; I < End; ++I) {
    if (Text[I] == '\\' || Text.substr(I, 2) == "{{") {
      ++I;
    } else if (Text[I] == '{') {
      Pieces.push_back({String.File, Begin, I});
      I = Text.find('}', I);
      Begin = I + 1;
    }
  }
  Pieces.push_back({String.File, Begin, End});
  return Pieces;
}

static std::string spell(ModuleOp Module) {
  std::string Text;
  llvm::raw_string_ostream Out(Text);
  Module->print(Out, OpPrintingFlags().enableDebugInfo().assumeVerified());
  return abi::withoutCredentials(Text);
}

namespace {

class Redactor {
public:
  Redactor(const Snapshot &Model, ModuleOp Compiled);

  std::optional<Snapshot> run();

private:
  /// Each file's text, with every byte still at its offset.
  using Drafts = DenseMap<const SourceFile *, std::string>;
  /// The places of one piece of text. Equal strings must stay equal.
  using Suspect = std::vector<Span>;

  void dropComments(const SourceFile &File, ArrayRef<Span> Strings);
  void hideCredentials(Span String);
  bool hide(ArrayRef<Suspect> Some);
  Snapshot finish(const Drafts &Texts) const;
  std::string compile(const Drafts &Texts);

  const Snapshot &Model;
  MLIRContext &Context;
  Program Source;
  Drafts Accepted;
  std::vector<Suspect> Suspects;
  std::string Wanted;
  unsigned Trials = 0;
};

} // namespace

Redactor::Redactor(const Snapshot &Model, ModuleOp Compiled)
    : Model(Model), Context(*Compiled.getContext()) {
  Source.load(Model.Path, &Model.Files);
  for (const auto &[Name, Value] : Model.Definitions)
    Source.define(Name, Value);

  std::string Public = spell(Compiled);
  llvm::MapVector<StringRef, Suspect> ByText;
  std::vector<Span> Strings = findStrings(Source);
  for (const SourceFile &File : Source.files()) {
    if (File.isLibrary())
      Public += File.text();
    else
      dropComments(File, Strings);
  }
  for (Span String : Strings) {
    hideCredentials(String);
    for (Span Piece : findPieces(String))
      ByText[Piece.text()].push_back(Piece);
  }
  for (auto &[Text, Places] : ByText)
    if (!StringRef(Public).contains(Text))
      Suspects.push_back(std::move(Places));
}

void Redactor::dropComments(const SourceFile &File, ArrayRef<Span> Strings) {
  std::string &Text = Accepted[&File] = File.text().str();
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
}

void Redactor::hideCredentials(Span String) {
  StringRef Text = String.text();
  std::string Starred = isQuoted(String)
                            ? starCredentials(Text)
                            : starCredentials(("\"" + Text).str()).substr(1);
  Accepted[String.File].replace(String.Begin, Text.size(), Starred);
}

Snapshot Redactor::finish(const Drafts &Texts) const {
  Snapshot Result = Model;
  size_t Defined = 0;
  for (const SourceFile &File : Source.files()) {
    if (File.isLibrary())
      continue;
    std::string Text = Texts.lookup(&File);
    std::erase(Text, Dropped);
    if (File.name() == CommandLineName)
      Result.Definitions[Defined++].Value = Text.substr(Text.find('=') + 1);
    else
      Result.Files[File.name().str()] = std::move(Text);
  }
  return Result;
}

/// Empty after an error.
std::string Redactor::compile(const Drafts &Texts) {
  ++Trials;
  OwningOpRef<ModuleOp> Module =
      compileModel(Context, finish(Texts), llvm::nulls());
  return Module ? spell(*Module) : "";
}

/// Hides those of \p Some that make no difference, which it finds by halving.
bool Redactor::hide(ArrayRef<Suspect> Some) {
  if (Trials == MostTrials)
    return false;
  Drafts Tried = Accepted;
  for (const Suspect &Places : Some)
    for (Span Piece : Places)
      Tried[Piece.File].replace(Piece.Begin, Piece.text().size(),
                                Piece.text().size(), '*');
  if (compile(Tried) == Wanted) {
    Accepted = std::move(Tried);
    return true;
  }
  size_t Half = Some.size() / 2;
  return Half == 0 ||
         (hide(Some.take_front(Half)) && hide(Some.drop_front(Half)));
}

std::optional<Snapshot> Redactor::run() {
  if (!Suspects.empty()) {
    Wanted = compile(Accepted);
    if (Wanted.empty() || !hide(Suspects))
      return std::nullopt;
  }
  return finish(Accepted);
}

std::optional<Snapshot> redact(const Snapshot &Model, ModuleOp Compiled) {
  std::optional<Snapshot> Result;
  llvm::thread(std::optional(limits::StackBytes), [&] {
    Result = Redactor(Model, Compiled).run();
  }).join();
  return Result;
}

} // namespace ingot::frontend
