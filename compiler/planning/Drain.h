/// \file
/// Has summed gradients used while the backward pass is still running.

#ifndef INGOT_COMPILER_PLANNING_DRAIN_H
#define INGOT_COMPILER_PLANNING_DRAIN_H

#include "mlir/IR/Block.h"

namespace ingot {

/// Moves each large sum of the outlined \p Graph up, with the calls that need
/// nothing later, to where \p Window bytes of others have followed its operand.
/// Those calls add it to a total or to the norm, after which it can leave.
void drainSums(mlir::Block &Graph, int64_t Window);

} // namespace ingot

#endif // INGOT_COMPILER_PLANNING_DRAIN_H
