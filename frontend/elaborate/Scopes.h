/// \file
/// The dotted paths that calls open.

#ifndef INGOT_FRONTEND_ELABORATE_SCOPES_H
#define INGOT_FRONTEND_ELABORATE_SCOPES_H

#include "frontend/values/Registry.h"

namespace ingot::frontend {

/// One scope for each call in progress. That of a call with no `name` stays
/// nameless unless a tensor is declared inside it.
class Scopes {
public:
  Scopes(Registry &Known, mlir::Block &Graph)
      : Known(Known), Graph(Graph), Open(1) {}

  /// An empty \p Name adds nothing to the path.
  void enterNamed(std::string Name, bool Reuse);
  void enterUnnamed(llvm::StringRef Callee, Site Call);
  void leave() { Open.pop_back(); }

  size_t depth() const { return Open.size() - 1; }
  /// Whether some call in progress said `reuse = true`.
  bool reuses() const { return Open.back().Reuse; }
  /// The path so far, followed by \p Name.
  std::string qualify(llvm::StringRef Name = "") const {
    return join(Open.size(), Name);
  }

  /// Names the nameless scopes, and moves the ops built in them to their paths.
  void nameAll(Span Where);

private:
  struct Scope {
    std::string Name;
    bool Reuse = false;
    /// Not empty while the scope awaits a name.
    llvm::StringRef Callee;
    Site Call = 0;
    /// The last op from before the call.
    mlir::Operation *Before = nullptr;
    /// For each function, the number that its next call here gets.
    std::map<llvm::StringRef, unsigned> NextNumbers;
  };

  std::string join(size_t Count, llvm::StringRef Name) const;
  void relocate(size_t Level);

  Registry &Known;
  mlir::Block &Graph;
  std::vector<Scope> Open;
};

/// Refuses a path beyond the limit.
void checkPath(llvm::StringRef Path, Span Where);

/// \p Place under the layer \p Path, which may be empty.
mlir::Location locateInLayer(llvm::StringRef Path, mlir::Location Place);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_ELABORATE_SCOPES_H
