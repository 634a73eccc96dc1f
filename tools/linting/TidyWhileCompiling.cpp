/// \file
/// A Clang plugin that runs clang-tidy's checks on the syntax tree that the
/// compiler has built anyway, since parsing is nine tenths of clang-tidy's
/// time. It only marks the files that pass. tools/lint runs clang-tidy on all
/// others.

#include "clang-tidy/ClangTidy.h"
#include "clang-tidy/ClangTidyDiagnosticConsumer.h"
#include "clang-tidy/ClangTidyModule.h"
#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Frontend/MultiplexConsumer.h"

#include <filesystem>
#include <fstream>

using namespace clang;
using namespace clang::tidy;

namespace {

/// It hears of the end of the file after the checks do, and outlives them.
class Marker : public ASTConsumer {
public:
  explicit Marker(std::filesystem::path Path) : Mark(std::move(Path)) {
    std::filesystem::remove(Mark);
    Context.setDiagnosticsEngine(std::make_unique<DiagnosticOptions>(),
                                 &Engine);
  }

  void HandleTranslationUnit(ASTContext &) override {
    if (!Findings.take().empty())
      return;
    std::filesystem::create_directories(Mark.parent_path());
    std::ofstream(Mark).close();
  }

  /// It reads .clang-tidy, as the program does.
  ClangTidyContext Context{std::make_unique<FileOptionsProvider>(
      ClangTidyGlobalOptions(), ClangTidyOptions::getDefaults(),
      ClangTidyOptions())};

private:
  std::filesystem::path Mark;
  ClangTidyDiagnosticConsumer Findings{Context};
  DiagnosticOptions Options;
  DiagnosticsEngine Engine{DiagnosticIDs::create(), Options, &Findings,
                           /*ShouldOwnClient=*/false};
};

class TidyWhileCompiling : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef File) override {
    // Precompiled headers are checked through the files that use them.
    if (!File.ends_with(".cpp"))
      return std::make_unique<ASTConsumer>();
    auto Last = std::make_unique<Marker>(Folder + File.str());
    std::vector<std::unique_ptr<ASTConsumer>> Both;
    Both.push_back(ClangTidyASTConsumerFactory(Last->Context)
                       .createASTConsumer(Compiler, File));
    Both.push_back(std::move(Last));
    return std::make_unique<MultiplexConsumer>(std::move(Both));
  }
  /// The folder under which a file's mark has that file's own absolute path.
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &Arguments) override {
    Folder = Arguments.empty() ? "" : Arguments.front();
    return !Folder.empty();
  }
  ActionType getActionType() override { return AddBeforeMainAction; }

  std::string Folder;
};

} // namespace

static const FrontendPluginRegistry::Add<TidyWhileCompiling>
    Registration("tidy", "Marks the files that pass clang-tidy's checks");
