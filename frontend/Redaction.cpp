#include "frontend/Redaction.h"

#include "frontend/Limits.h"
#include "frontend/elaborate/Spelling.h"
#include "frontend/syntax/Program.h"
#include "runtime/abi/Credentials.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/thread.h"

using namespace mlir;

namespace ingot::frontend {

static constexpr unsigned MostTrials = 64;
/// Stands for a byte to drop. No source holds one.
static constexpr char Dropped = '\0';

/// The stretches of a string between its quotes and its interpolations.
static std::vector<Span> findPieces(Span String) {
  StringRef Text = String.File->text();
  // A definition's string may be bare.
  if (!StringRef("\"'").contains(Text[String.Begin]))
    return {String};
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
  void hideCredentials(Span String, ArrayRef<Span> Pieces);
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
  std::vector<Span> Strings = Source.strings();
  for (const SourceFile &File : Source.files()) {
    if (File.isLibrary())
      Public += File.text();
    else
      dropComments(File, Strings);
  }
  for (Span String : Strings) {
    std::vector<Span> Pieces = findPieces(String);
    hideCredentials(String, Pieces);
    for (Span Piece : Pieces)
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

/// Leaves the punctuation and the interpolations, so that the URL still parses.
void Redactor::hideCredentials(Span String, ArrayRef<Span> Pieces) {
  StringRef Whole = String.File->text().take_front(Pieces.back().End);
  size_t Colon = Whole.find("://", String.Begin);
  if (Colon == StringRef::npos)
    return;
  size_t Begin = Colon;
  while (Begin > String.Begin && !StringRef("/\"' ").contains(Whole[Begin - 1]))
    --Begin;
  abi::UrlParts Url(Whole.substr(Begin));
  std::string &Text = Accepted[String.File];
  for (std::string_view Part : {Url.User, Url.Query})
    for (const char &Byte : Part) {
      size_t At = &Byte - Whole.data();
      bool IsLiteral = llvm::any_of(Pieces, [&](Span Piece) {
        return Piece.Begin <= At && At < Piece.End;
      });
      if (IsLiteral && !StringRef(":@?&=#{}\\").contains(Byte) &&
          Whole[At - 1] != '\\')
        Text[At] = '*';
    }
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
