/// \file
/// What a profile says of a command: its phase, its layer and its work.

#ifndef INGOT_COMPILER_SUPPORT_LABELS_H
#define INGOT_COMPILER_SUPPORT_LABELS_H

#include "mlir/IR/Location.h"

namespace ingot {

/// The update is all that is outside the two passes.
enum class Phase : uint8_t { Update, Forward, Backward };

llvm::StringRef nameOf(Phase When);

/// \p Loc with the same layer and line, in the phase \p When. Passes hand
/// locations on to the ops that they make, so the phase reaches the commands.
mlir::Location inPhase(mlir::Location Loc, Phase When);
Phase phaseOf(mlir::Location Loc);

/// Whether the layer \p Path is \p Outer, or within it.
bool liesIn(llvm::StringRef Path, llvm::StringRef Outer);

/// The innermost layer that holds all those that \p Loc names. It names several
/// if it is fused from the locations of several kernels.
llvm::StringRef commonLayerOf(mlir::Location Loc);

/// \p Kernel, also holding the location of the op behind each of its results.
mlir::Location withOrigins(mlir::Location Kernel,
                           llvm::ArrayRef<mlir::Location> Origins);
/// That of one result, or else the kernel's own.
mlir::Location originOf(mlir::Location Kernel, unsigned Result);

/// The integers that `count-work` leaves on a command.
inline constexpr llvm::StringLiteral FlopsAttribute = "flops";
inline constexpr llvm::StringLiteral BytesAttribute = "bytes";

} // namespace ingot

#endif // INGOT_COMPILER_SUPPORT_LABELS_H
