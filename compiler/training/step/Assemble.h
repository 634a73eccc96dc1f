/// \file
/// What a training step is: the entries that are built around a user's model.

#ifndef INGOT_COMPILER_TRAINING_STEP_ASSEMBLE_H
#define INGOT_COMPILER_TRAINING_STEP_ASSEMBLE_H

#include "frontend/syntax/Snapshot.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace ingot::step {

/// The module that the passes start from, or null after an error. The arguments
/// are those of frontend::elaborate().
mlir::OwningOpRef<mlir::ModuleOp>
compileModel(mlir::MLIRContext &Context, frontend::Snapshot &Source,
             llvm::raw_ostream &Diagnostics,
             std::optional<int64_t> MicroBatch = std::nullopt);

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_ASSEMBLE_H
