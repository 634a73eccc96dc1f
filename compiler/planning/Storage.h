/// \file
/// Prepares for fusion the values whose memory is not the planner's to choose.

#ifndef INGOT_COMPILER_PLANNING_STORAGE_H
#define INGOT_COMPILER_PLANNING_STORAGE_H

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// Gives an op of its own to each value that is written, carried into a loop or
/// summed over the replicas. Afterwards no loop or collective waits for a
/// reshape, and every turn of a loop finds its slices aligned.
void giveStorage(mlir::ModuleOp Module);

} // namespace ingot

#endif // INGOT_COMPILER_PLANNING_STORAGE_H
