/// \file
/// Parameters whose rows are looked up. Where the optimizer leaves other rows
/// alone, the step trains a small table of only the batch's rows in their
/// place, and all that handles gradients sees just that.

#ifndef INGOT_COMPILER_TRAINING_STEP_EMBEDDINGS_H
#define INGOT_COMPILER_TRAINING_STEP_EMBEDDINGS_H

#include "compiler/training/step/Entries.h"
#include "compiler/training/step/RowUpdates.h"

namespace ingot::step {

class Embedding {
public:
  /// \p Table is a parameter in the graph of the whole batch, where gradients
  /// flow through \p Active. Nothing if that looks up none of its rows.
  static std::optional<Embedding>
  find(mlir::Value Table, const llvm::DenseSet<mlir::Value> &Active);

  /// Runs the optimizer of \p Parameter in \p Trial, which builds into
  /// \p Scratch, to see what it needs. With \p MayShrink, the table may become
  /// compact. Gives what the graph's lookups then read.
  mlir::Value plan(const Persistent &Parameter, UpdateRule &Trial,
                   mlir::Block &Scratch, bool MayShrink);

  bool isCompact() const { return IsCompact; }
  /// The indices of the lookups, if they are needed: the caller puts those of
  /// the whole batch in their place. A compact table needs them before
  /// shrink().
  llvm::MutableArrayRef<mlir::Value> indices() { return Indices; }

  /// Has \p Grad train the compact table as its parameter \p Number.
  void shrink(nn::GradOp Grad, unsigned Number);
  /// The compact form of \p Gradient, which some other pass has found for the
  /// whole table.
  mlir::Value takeRows(nn::Builder &B, mlir::Value Gradient) const;

  /// The next \p Weight, by \p Train. Gives the changes of that and of its
  /// state.
  llvm::SmallVector<Change> update(nn::Builder &B, UpdateRule &Train,
                                   const Persistent &Parameter,
                                   mlir::Value Weight, mlir::Value Gradient);

private:
  mlir::Value joinIndices(nn::Builder &B) const;
  mlir::Value findUsed(nn::Builder &B, mlir::Value Gradient) const;

  mlir::Value Table;
  llvm::SmallVector<nn::GatherOp> Lookups;
  llvm::SmallVector<mlir::Value> Indices;
  bool HasOtherUses = false, IsCompact = false;
  int64_t Count = 0;
  /// The numbers of the compact table's rows, which ascend; see SomeRows.
  mlir::Value Sorted, Firsts;
};

/// Runs \p Train for \p Parameter. Gives the changes of the weight and then of
/// its state.
llvm::SmallVector<Change>
runOptimizer(UpdateRule &Train, const Persistent &Parameter, mlir::Value Weight,
             mlir::Value Gradient,
             llvm::function_ref<mlir::Value()> UsedRows = nullptr);

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_EMBEDDINGS_H
