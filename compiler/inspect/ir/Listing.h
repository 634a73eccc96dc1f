/// \file
/// A module's text, from which the lines of a few ops can be taken.

#ifndef INGOT_COMPILER_INSPECT_IR_LISTING_H
#define INGOT_COMPILER_INSPECT_IR_LISTING_H

#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/SetVector.h"

namespace ingot {

/// The ops that an excerpt chooses among: those of entries and command lists,
/// and the declarations. A kernel is shown whole, with any op that runs it.
std::vector<mlir::Operation *> listUnits(mlir::ModuleOp Module);

/// Finds the symbols that ops refer to, directly or not.
class References {
public:
  explicit References(mlir::ModuleOp Module) : Symbols(Module) {}

  /// \p Ops, and then those symbols.
  llvm::SetVector<mlir::Operation *>
  close(llvm::ArrayRef<mlir::Operation *> Ops);

private:
  mlir::SymbolTable Symbols;
  llvm::DenseMap<mlir::Operation *, llvm::SmallSetVector<mlir::Operation *, 2>>
      Direct;
};

/// The module must not change while it lives.
class Listing {
public:
  explicit Listing(mlir::ModuleOp Module);

  const std::string &text() const { return Text; }

  /// The lines of \p Units, of what they refer to and of what holds them.
  /// Values have the numbers that they have in the whole text. With \p
  /// Locations, a comment gives each op's layer, line and phase.
  std::string excerpt(llvm::ArrayRef<mlir::Operation *> Units, bool Locations);

private:
  /// Counted from 0.
  size_t firstLine(mlir::Operation *Op) const {
    return Starts.at(Op).first - 1;
  }
  size_t lastLine(mlir::Operation *Op) const;

  std::string Text;
  llvm::SmallVector<llvm::StringRef, 0> Lines;
  mlir::AsmState::LocationMap Starts;
  References Used;
};

} // namespace ingot

#endif // INGOT_COMPILER_INSPECT_IR_LISTING_H
