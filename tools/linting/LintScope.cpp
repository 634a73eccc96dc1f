/// \file
/// A Clang plugin that keeps clang-tidy out of system headers, in which it
/// reports nothing. Some checks would otherwise walk all of MLIR for each file.

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {

class ScopeSetter : public ASTConsumer {
  void HandleTranslationUnit(ASTContext &Context) override {
    std::vector<Decl *> Ours;
    for (Decl *Each : Context.getTranslationUnitDecl()->decls())
      if (!Context.getSourceManager().isInSystemHeader(Each->getLocation()))
        Ours.push_back(Each);
    Context.setTraversalScope(Ours);
  }
};

class LintScope : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<ScopeSetter>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

} // namespace

static const FrontendPluginRegistry::Add<LintScope>
    Registration("lint-scope", "Leaves system headers out of traversals");
