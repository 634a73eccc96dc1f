/// \file
/// The check of a memory plan, for passes that change its commands.

#ifndef INGOT_COMPILER_PLANNING_VERIFYPLAN_H
#define INGOT_COMPILER_PLANNING_VERIFYPLAN_H

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// What `verify-plan` does. A failure is reported as a diagnostic.
mlir::LogicalResult verifyPlan(mlir::ModuleOp Module);

} // namespace ingot

#endif // INGOT_COMPILER_PLANNING_VERIFYPLAN_H
