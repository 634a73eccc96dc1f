#include "frontend/syntax/Program.h"

#include "frontend/syntax/Diagnostics.h"
#include "frontend/syntax/ExpressionParser.h"
#include "frontend/syntax/Library.h"
#include "frontend/syntax/Limits.h"
#include "frontend/syntax/Parser.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace ingot::frontend {

static void checkGradient(const ast::Function &Rule, const Namespace &User) {
  StringRef Name = Rule.Name.text();
  const auto *Found = User.Functions.find(Name);
  if (Found == User.Functions.end() || Found->second.isOptimizer())
    fail(Rule.Name, "a 'gradient' needs a 'fn {0}' in your own files{1}", Name,
         suggest(Name, SmallVector<StringRef>(User.Functions.keys())));
  if (size_t Count = Found->second.Parameters.size();
      Rule.Parameters.size() != Count + 2)
    fail(Rule.Name,
         "the gradient of '{0}' takes its {1}, its result and the result's "
         "gradient, but this has {2}",
         Name, countNoun(Count, "argument", "arguments"),
         countNoun(Rule.Parameters.size(), "parameter", "parameters"));
}

void Program::load(StringRef Path, const FileTexts *Stored) {
  this->Stored = Stored;
  for (const LibraryFile &File : getLibraryFiles())
    addDeclarations(Files.emplace_back("<library>/" + std::string(File.Name),
                                       File.Text, /*IsLibrary=*/true),
                    Library);
  loadFile(Path.str(), {});
  for (const ast::Function &Rule : make_second_range(User.Gradients))
    checkGradient(Rule, User);
}

static void check(std::error_code Problem, StringRef Path, Span ImportedAt) {
  if (Problem)
    fail(ImportedAt, "cannot read '{0}': {1}", Path, Problem.message());
}

/// What all the names of one file have in common.
std::string Program::identify(const std::string &Path, Span ImportedAt) const {
  if (Stored) {
    if (!Stored->contains(Path))
      check(make_error_code(std::errc::no_such_file_or_directory), Path,
            ImportedAt);
    return Path;
  }
  SmallString<128> RealPath;
  check(sys::fs::real_path(Path, RealPath), Path, ImportedAt);
  return std::string(RealPath);
}

std::string Program::read(const std::string &Path, Span ImportedAt) {
  auto Count = [&](size_t Bytes) {
    BytesRead += Bytes;
    if (BytesRead > limits::SourceBytes)
      fail(ImportedAt,
           "cannot read '{0}': a model's files may total at most {1} MiB", Path,
           limits::SourceBytes >> 20);
  };
  if (Stored) {
    Count(Stored->at(Path).size());
    return Stored->at(Path);
  }
  sys::fs::file_status Status;
  check(sys::fs::status(Path, Status), Path, ImportedAt);
  if (!sys::fs::is_regular_file(Status))
    fail(ImportedAt, "cannot read '{0}': it is not a regular file", Path);
  Count(Status.getSize());
  auto Buffer = MemoryBuffer::getFile(Path);
  check(Buffer.getError(), Path, ImportedAt);
  return (*Buffer)->getBuffer().str();
}

void Program::loadFile(const std::string &Path, Span ImportedAt) {
  std::string RealPath = identify(Path, ImportedAt);
  if (is_contained(Loading, RealPath))
    fail(ImportedAt, "this import makes a cycle: '{0}' is still being read",
         Path);
  // The name ends up in the executable's Program, whose strings are UTF-8.
  std::string Name = json::isUTF8(Path) ? Path : json::fixUTF8(Path);
  std::string &Text = Texts[Name];
  if (!Loaded.insert(RealPath).second)
    return;
  if (Loading.size() > limits::ImportDepth)
    fail(ImportedAt, "imports are nested more than {0} deep",
         limits::ImportDepth);

  Text = read(Path, ImportedAt);
  const SourceFile &File = Files.emplace_back(Name, Text, /*IsLibrary=*/false);
  if (Loading.empty())
    Main = &File;
  Loading.push_back(RealPath);
  addDeclarations(File, User);
  Loading.pop_back();
}

void Program::addDeclarations(const SourceFile &File, Namespace &Names) {
  for (ast::Declaration &Declaration : parseFile(Nodes, File))
    std::visit([&](auto &Node) { add(Node, Names); }, Declaration);
}

void Program::add(const ast::Import &Import, Namespace &) {
  SmallString<128> Path;
  if (!sys::path::is_absolute(Import.Path))
    Path = sys::path::parent_path(Import.Where.File->name());
  sys::path::append(Path, Import.Path);
  Imported.push_back(Import.Path);
  loadFile(std::string(Path), Import.Where);
}

void Program::add(const ast::Function &Function, Namespace &Names) {
  Span Name = Function.Name;
  bool IsGradient = Function.Is == ast::Function::Kind::Gradient;
  auto [First, IsNew] = (IsGradient ? Names.Gradients : Names.Functions)
                            .try_emplace(Name.text(), Function);
  if (!IsNew)
    failRepeated(Name,
                 (IsGradient ? "the gradient of '" : "the function '") +
                     Name.text() + "'",
                 First->second.Name);
}

void Program::add(ast::Global Global, Namespace &Names) {
  StringRef Name = Global.Name.text();
  if (Global.Is == ast::Global::Kind::Constant &&
      is_contained(SettingNames, Name) &&
      !is_contained(SharedSettingNames, Name))
    fail(Global.Name, "a const cannot take the name of the train setting '{0}'",
         Name);
  if (is_contained(RunValueNames, Name) || is_contained(ElementTypeNames, Name))
    fail(Global.Name, "'{0}' is built in, and cannot be declared", Name);
  auto [First, IsNew] = Names.Values.try_emplace(Name, Global);
  if (!IsNew)
    failRepeated(Global.Name, "'" + Name + "'", First->second.Name);
}

void Program::add(const ast::Section &Section, Namespace &) {
  Span Where = Section.Where;
  auto [First, IsNew] = Sections.try_emplace(Section.Is, Section);
  if (!IsNew)
    failRepeated(Where, "the '" + Where.text() + "' block",
                 First->second.Where);
  if (Section.Is == ast::Section::Kind::Train)
    for (const ast::Stmt *Line : First->second.Body)
      addSetting(*Line);
}

void Program::addSetting(const ast::Stmt &Line) {
  const auto *Assign = std::get_if<ast::Assign>(&Line.Node);
  if (!Assign || Assign->Targets.size() != 1)
    fail(Line.Where, "each line of 'train' has the form 'setting = value'");
  Span Name = Assign->Targets.front();
  if (!is_contained(SettingNames, Name.text()))
    fail(Name, "unknown setting '{0}'{1}", Name.text(),
         suggest(Name.text(), SettingNames));
  auto [First, IsNew] =
      Settings.try_emplace(Name.text(), Setting{Name, Assign->Value});
  if (!IsNew)
    failRepeated(Name, "'" + Name.text() + "'", First->second.Name);
}

const ast::Section *Program::section(ast::Section::Kind Kind) const {
  auto Found = Sections.find(Kind);
  return Found == Sections.end() ? nullptr : &Found->second;
}

const Setting *Program::setting(StringRef Name) const {
  auto Found = Settings.find(Name);
  return Found == Settings.end() ? nullptr : &Found->second;
}

std::vector<const ast::Global *>
Program::globals(ast::Global::Kind Kind) const {
  std::vector<const ast::Global *> Found;
  for (const auto &[Name, Global] : User.Values)
    if (Global.Is == Kind)
      Found.push_back(&Global);
  return Found;
}

const ast::Global &Program::input(Span Name) const {
  const auto *Found = User.Values.find(Name.text());
  if (Found != User.Values.end() &&
      Found->second.Is == ast::Global::Kind::Input)
    return Found->second;
  SmallVector<StringRef> Known;
  for (const ast::Global *Input : globals(ast::Global::Kind::Input))
    Known.push_back(Input->Name.text());
  fail(Name, "unknown input '{0}'{1}", Name.text(),
       suggest(Name.text(), Known));
}

const ast::Function *Program::gradientOf(const ast::Function &Function) const {
  const auto *Found = User.Gradients.find(Function.Name.text());
  return Found == User.Gradients.end() || Function.Name.File->isLibrary()
             ? nullptr
             : &Found->second;
}

bool Program::calls(StringRef Name) const {
  return any_of(Nodes.Expressions, [&](const ast::Expr &Each) {
    const auto *Call = std::get_if<ast::Call>(&Each.Node);
    const auto *Callee =
        Call ? std::get_if<ast::Name>(&Call->Callee->Node) : nullptr;
    return Callee && Callee->Text == Name && !Each.Where.File->isLibrary();
  });
}

std::vector<Span> Program::strings() const {
  std::vector<Span> Found;
  for (const ast::Expr &Each : Nodes.Expressions)
    if (std::holds_alternative<ast::String>(Each.Node) &&
        !Each.Where.File->isLibrary())
      Found.push_back(Each.Where);
  return Found;
}

const ast::Expr *Program::makeString(Span Text) {
  if (!json::isUTF8(Text.text()))
    fail(Text, "this is not UTF-8 text");
  return &Nodes.Expressions.emplace_back(
      ast::Expr{Text, ast::String{{Text.text().str()}}});
}

/// A shell strips quotes, so where a string is due such text stands for itself.
static bool isBare(Span Value) {
  return Value.text().find_first_of("\"'[") != 0 && Value.text() != "none";
}

void Program::defineConstant(ast::Global &Constant, Span Name, Span Value) {
  if (Constant.Is == ast::Global::Kind::Option)
    fail(Name,
         "'{0}' is an option, which is set when the model runs: use --set "
         "{0}={1}",
         Name.text(), Value.text());
  if (Constant.Is == ast::Global::Kind::Input)
    fail(Name, "'{0}' is an input; -D sets a const or a train setting",
         Name.text());
  bool IsText = std::holds_alternative<ast::String>(Constant.Value->Node) &&
                isBare(Value);
  Constant.Value =
      IsText ? makeString(Value) : ExpressionParser(Nodes, Value).parseWhole();
}

void Program::defineSetting(Span Name, Span Value) {
  if (Name.text() == "steps" || Name.text() == "epochs") {
    Settings.erase("steps");
    Settings.erase("epochs");
  }
  bool IsGlob =
      is_contained({"freeze", "unused"}, Name.text()) && isBare(Value);
  Settings[Name.text()] = {
      Name,
      IsGlob ? makeString(Value) : ExpressionParser(Nodes, Value).parseWhole()};
}

void Program::define(StringRef Name, StringRef Value) {
  StringRef Flag = "-D ";
  const SourceFile &File = Files.emplace_back(CommandLineName.str(),
                                              (Flag + Name + "=" + Value).str(),
                                              /*IsLibrary=*/false);
  auto Begin = static_cast<uint32_t>(Flag.size());
  auto Equals = static_cast<uint32_t>(Begin + Name.size());
  Span NameAt{&File, Begin, Equals, Begin};
  Span ValueAt{&File, Equals + 1, static_cast<uint32_t>(File.text().size()),
               Equals + 1};

  auto *Found = User.Values.find(Name);
  bool IsDeclared = Found != User.Values.end();
  if (is_contained(SettingNames, Name) &&
      !(IsDeclared && Found->second.Is == ast::Global::Kind::Constant)) {
    defineSetting(NameAt, ValueAt);
  } else if (IsDeclared) {
    defineConstant(Found->second, NameAt, ValueAt);
  } else {
    SmallVector<StringRef> Known(User.Values.keys());
    append_range(Known, SettingNames);
    fail(NameAt, "there is no const or train setting '{0}'{1}", Name,
         suggest(Name, Known));
  }
}

} // namespace ingot::frontend
