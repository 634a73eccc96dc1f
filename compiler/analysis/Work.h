/// \file
/// What one run of a routine does, counted without generating its code.

#ifndef INGOT_COMPILER_ANALYSIS_WORK_H
#define INGOT_COMPILER_ANALYSIS_WORK_H

#include "dialects/nn/Ops.h"

namespace ingot {

struct Work {
  nn::RoutineOp Routine;
  /// Two for each multiply-add of a matmul or of attention. Causal attention
  /// counts half, and its gradient twice as much as itself.
  double Flops = 0;
  /// Roughly the instructions of all other arithmetic, one element at a time.
  double Instructions = 0;
  /// Loaded and stored.
  double Bytes = 0;
  /// About how many a device with many would give it.
  double Lanes = 0;
  /// A library takes a very long batch in several.
  int64_t Launches = 1;
  /// Whether it multiplies 16-bit numbers.
  bool Narrow = false;
};

/// The arithmetic of one op of a routine.
Work countWork(mlir::Operation &Op);

/// The work of each routine, by its symbol.
using WorkTable = llvm::DenseMap<llvm::StringRef, Work>;

WorkTable countWork(mlir::ModuleOp Module);

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_WORK_H
