/// \file
/// Splits a step into entries that run one after another.

#ifndef INGOT_COMPILER_TRAINING_STAGES_H
#define INGOT_COMPILER_TRAINING_STAGES_H

#include "dialects/nn/Builder.h"
#include "dialects/nn/Slices.h"
#include "mlir/IR/IRMapping.h"

namespace ingot {

/// The entry of the step that writes its state, or null.
nn::EntryOp findLastStage(mlir::ModuleOp Module);

/// A new empty entry that runs just before \p Next.
nn::EntryOp addStageBefore(nn::EntryOp Next);

/// Declares globals, and reads and writes them in any shape.
class Globals {
public:
  explicit Globals(mlir::ModuleOp Module) : Symbols(Module) {}

  /// Declares it unless it is there.
  nn::GlobalOp get(nn::Role Kind, llvm::StringRef Name, mlir::Type Element);
  /// A new carried global that can hold a tensor of type \p Held.
  nn::GlobalOp addCarried(mlir::RankedTensorType Held, mlir::Location Loc);
  nn::GlobalOp lookUp(llvm::StringRef Symbol) const {
    return Symbols.lookup<nn::GlobalOp>(Symbol);
  }

  static nn::Expr read(nn::Builder &B, nn::GlobalOp Global,
                       llvm::ArrayRef<int64_t> Sizes = {});
  static void write(nn::Builder &B, nn::GlobalOp Global, mlir::Value Next);

private:
  nn::GlobalOp declare(nn::Role Kind, llvm::StringRef Symbol,
                       mlir::RankedTensorType Tensor, mlir::Location Loc);

  mlir::SymbolTable Symbols;
  unsigned Carried = 0;
};

/// Moves the work behind \p Values to the end of \p Earlier, and has their
/// entry read what it needs of that work from carried globals. Elementwise work
/// on globals stays, as any entry can repeat it: only the last one writes what
/// a step starts from.
void hoist(Globals &Known, mlir::ValueRange Values, nn::EntryOp Earlier);

/// Copies the ops behind \p Values, less those that \p Twins has, to where \p B
/// inserts.
void copyBackwardSlice(mlir::OpBuilder &B, mlir::ValueRange Values,
                       mlir::IRMapping &Twins);

/// The type in which values of type \p Element are summed.
mlir::Type getSumType(mlir::Type Element);

/// \p Sum, of \p Count values of the type \p Element, as their mean.
mlir::Value getMean(nn::Expr Sum, int64_t Count, mlir::Type Element);

} // namespace ingot

#endif // INGOT_COMPILER_TRAINING_STAGES_H
