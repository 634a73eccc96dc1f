/// \file
/// The walks that a reducing kernel makes over its elements.

#ifndef INGOT_COMPILER_CODEGEN_PHASES_H
#define INGOT_COMPILER_CODEGEN_PHASES_H

#include "compiler/codegen/Emitter.h"

namespace ingot {

/// Reductions that run side by side. Their state is a total for each, and for
/// an `expsum` then the greatest element so far.
struct Reducer {
  Regs start(Code &C, int64_t Width) const;
  /// Adds the elements at \p At to \p State, which is as wide or scalars.
  Regs add(Emitter &Elements, const Index &At, Regs State) const;
  /// Makes scalars of \p State.
  Regs narrow(Regs State) const;
  /// Binds each result. \p Across combines a scalar over all who share the
  /// work.
  void
  finish(Emitter &Elements, const Regs &State,
         llvm::function_ref<Reg(nn::Reduction, Reg)> Across = nullptr) const;

  llvm::SmallVector<nn::ReduceOp> Ops;
};

/// One walk: what it reduces, and what it stores on the way.
struct Phase {
  Reducer Totals;
  llvm::SmallVector<mlir::Value> Stored;
};

/// A value belongs to the first phase after all the reductions that it needs.
/// One that overwrites an operand waits for the last.
struct Phases {
  explicit Phases(nn::RoutineOp Routine);

  nn::ReductionSpace Space;
  llvm::SmallVector<Phase> All;
  /// The results with one element for each reduction.
  llvm::SmallVector<mlir::Value> Reduced;
  /// In a row kernel, the results that reduce down the columns of a band of
  /// rows. They belong to no phase.
  Reducer Down;
  /// How many reductions, one after another, each value waits for.
  llvm::DenseMap<mlir::Value, size_t> ReadyAt;
};

} // namespace ingot

#endif // INGOT_COMPILER_CODEGEN_PHASES_H
