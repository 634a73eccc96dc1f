/// \file
/// The declarations of a model file, its imports and the library.

#ifndef INGOT_FRONTEND_SYNTAX_PROGRAM_H
#define INGOT_FRONTEND_SYNTAX_PROGRAM_H

#include "frontend/syntax/Ast.h"
#include "frontend/syntax/Snapshot.h"
#include "llvm/ADT/MapVector.h"

#include <array>
#include <map>
#include <set>

namespace ingot::frontend {

inline constexpr auto SettingNames = std::to_array<llvm::StringRef>(
    {"batch",       "steps",      "epochs",    "optimizer",  "clip",
     "freeze",      "ema",        "precision", "loss_scale", "memory",
     "micro_batch", "recompute",  "replicas",  "shard",      "attention",
     "unused",      "norm_group", "offload",   "moments",    "host_memory"});

/// The settings whose names a const may have. `-D` then means the const.
inline constexpr auto SharedSettingNames = std::to_array<llvm::StringRef>(
    {"unused", "norm_group", "offload", "moments", "host_memory"});

/// The names that the compiler gives values to.
inline constexpr auto RunValueNames =
    std::to_array<llvm::StringRef>({"step", "steps", "training"});

/// The name of the file that holds a definition.
inline constexpr llvm::StringLiteral CommandLineName = "<command line>";

/// Top-level names. Functions are apart from values.
struct Namespace {
  llvm::MapVector<llvm::StringRef, ast::Function> Functions, Gradients;
  llvm::MapVector<llvm::StringRef, ast::Global> Values;
};

/// One line of the `train` block.
struct Setting {
  Span Name;
  const ast::Expr *Value = nullptr;
};

class Program {
public:
  /// Parses the library, then the file at \p Path and all that it imports.
  /// With \p Stored, the files come from there.
  void load(llvm::StringRef Path, const FileTexts *Stored = nullptr);
  /// Applies `-D Name=Value`.
  void define(llvm::StringRef Name, llvm::StringRef Value);

  /// The user's files share one namespace, which the library cannot see.
  const Namespace &user() const { return User; }
  const Namespace &library() const { return Library; }
  /// These are null for what is not there.
  const ast::Section *section(ast::Section::Kind Kind) const;
  const Setting *setting(llvm::StringRef Name) const;
  /// The start of the model file, for errors about what it lacks.
  Span start() const { return {Main}; }

  std::vector<const ast::Global *> globals(ast::Global::Kind Kind) const;
  /// The input that \p Name spells, or else an error.
  const ast::Global &input(Span Name) const;

  /// The library's, the user's and then one for each definition.
  const std::deque<SourceFile> &files() const { return Files; }
  /// What load() read.
  const FileTexts &texts() const { return Texts; }
  /// Every string outside the library, whether or not it is ever evaluated.
  std::vector<Span> strings() const;
  /// The `gradient` of \p Function, or null.
  const ast::Function *gradientOf(const ast::Function &Function) const;
  /// Whether the user's files have a call of \p Name.
  bool calls(llvm::StringRef Name) const;
  /// The paths of the `import` lines, as they are written.
  llvm::ArrayRef<std::string> imports() const { return Imported; }

private:
  void loadFile(const std::string &Path, Span ImportedAt);
  std::string identify(const std::string &Path, Span ImportedAt) const;
  std::string read(const std::string &Path, Span ImportedAt);
  void addDeclarations(const SourceFile &File, Namespace &Names);
  static void add(const ast::Function &Function, Namespace &Names);
  static void add(ast::Global Global, Namespace &Names);
  void add(const ast::Section &Section, Namespace &Names);
  void add(const ast::Import &Import, Namespace &Names);
  void addSetting(const ast::Stmt &Line);
  const ast::Expr *makeString(Span Text);
  void defineConstant(ast::Global &Constant, Span Name, Span Value);
  void defineSetting(Span Name, Span Value);

  std::deque<SourceFile> Files;
  const SourceFile *Main = nullptr;
  ast::Arena Nodes;
  Namespace User, Library;
  std::map<ast::Section::Kind, ast::Section> Sections;
  std::map<llvm::StringRef, Setting> Settings;

  const FileTexts *Stored = nullptr;
  FileTexts Texts;
  /// Real paths: of all files read, and of those still being read.
  std::set<std::string> Loaded;
  std::vector<std::string> Loading;
  size_t BytesRead = 0;
  std::vector<std::string> Imported;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SYNTAX_PROGRAM_H
