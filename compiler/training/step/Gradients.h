/// \file
/// Wraps the forward pass in a grad op.

#ifndef INGOT_COMPILER_TRAINING_STEP_GRADIENTS_H
#define INGOT_COMPILER_TRAINING_STEP_GRADIENTS_H

#include "compiler/training/step/Embeddings.h"
#include "compiler/training/step/Entries.h"

namespace ingot::step {

struct Trained {
  const Persistent *Tensor;
  /// The read inside the forward pass.
  mlir::Value Inside;
  mlir::Value Weight, Gradient;
  /// If that is compact, so is the gradient.
  std::optional<Embedding> Table = std::nullopt;
};

/// A write that takes effect only if the whole step is sound.
struct Commit {
  std::string Symbol;
  mlir::Value Next;
  mlir::Location Loc;
};

/// What the whole batch gives, over all micro-batches and replicas.
struct Differentiated {
  std::vector<Trained> Parameters;
  /// The next model state.
  std::vector<Commit> Commits;
  Fault Found;
  /// Whether the masks of the loss keep anything.
  mlir::Value HasSamples;
  /// The sum behind each `minimize` line.
  llvm::SmallVector<mlir::Value> Losses;
};

/// Moves \p Forward, which \p Run has filled, into \p B's entry, and reports
/// the means.
Differentiated differentiate(Assembly &Whole, EntryBuilder &B, Elaboration &Run,
                             mlir::Region &Forward);

/// The sum of the squares of \p Gradient. It is NaN if an element is not
/// finite, so an infinity says that all are finite and only the sum overflowed.
nn::Expr sumSquares(nn::Expr Gradient);

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_GRADIENTS_H
