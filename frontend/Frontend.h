/// \file
/// Turns a model file into a module of the nn dialect.

#ifndef INGOT_FRONTEND_FRONTEND_H
#define INGOT_FRONTEND_FRONTEND_H

#include "frontend/syntax/Snapshot.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <vector>

namespace ingot::frontend {

/// Reads the model at \p Path and its imports. The module is named after the
/// file. Errors and warnings go to \p Diagnostics; after an error the result is
/// null. Otherwise \p Read, if given, gets all that was read.
mlir::OwningOpRef<mlir::ModuleOp>
compileModel(mlir::MLIRContext &Context, llvm::StringRef Path,
             const std::vector<Definition> &Definitions,
             llvm::raw_ostream &Diagnostics, Snapshot *Read = nullptr);

/// The same, but it reads no file.
mlir::OwningOpRef<mlir::ModuleOp> compileModel(mlir::MLIRContext &Context,
                                               const Snapshot &Model,
                                               llvm::raw_ostream &Diagnostics);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_FRONTEND_H
