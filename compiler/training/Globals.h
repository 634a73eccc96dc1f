/// \file
/// Finds the training step, and the scalars that passes add to it.

#ifndef INGOT_COMPILER_TRAINING_GLOBALS_H
#define INGOT_COMPILER_TRAINING_GLOBALS_H

#include "dialects/nn/Builder.h"

namespace ingot {

/// The `train` entry, if any, and then the `shorter` ones.
llvm::SmallVector<nn::EntryOp> findSteps(mlir::ModuleOp Module);

class Globals {
public:
  explicit Globals(mlir::ModuleOp Module) : Symbols(Module) {}

  /// Declares the scalar unless it is there.
  nn::GlobalOp get(nn::Role Kind, llvm::StringRef Name, mlir::Type Element);
  nn::GlobalOp lookUp(llvm::StringRef Symbol) const {
    return Symbols.lookup<nn::GlobalOp>(Symbol);
  }

  static nn::Expr read(nn::Builder &B, nn::GlobalOp Global) {
    return B.make<nn::ReadOp>(Global.getType(), Global.getSymName());
  }
  static void write(nn::Builder &B, nn::GlobalOp Global, mlir::Value Next) {
    nn::WriteOp::create(B, Global.getSymName(), Next, mlir::Value());
  }

private:
  mlir::SymbolTable Symbols;
};

} // namespace ingot

#endif // INGOT_COMPILER_TRAINING_GLOBALS_H
