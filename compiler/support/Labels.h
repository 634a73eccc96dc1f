/// \file
/// What locations say beyond a line: the layer, the phase, and the parts of a
/// kernel. Passes hand them on, so they outlast the ops that they were made
/// for.

#ifndef INGOT_COMPILER_SUPPORT_LABELS_H
#define INGOT_COMPILER_SUPPORT_LABELS_H

#include "mlir/IR/Block.h"
#include "mlir/IR/BuiltinAttributes.h"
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

/// The path of the layer that \p Loc lies in, or nothing.
llvm::StringRef layerOf(mlir::Location Loc);

/// Its place in a file, or null.
mlir::FileLineColLoc placeOf(mlir::Location Loc);

/// The locations of the ops of a fusion or a routine, less its terminator. A
/// constant or a view of a scalar has none, since all layers share it.
mlir::ArrayAttr listLocations(mlir::Block &Kernel);

/// Equal layers share a routine, whose ops keep the first layer's locations. So
/// the location of each call also holds \p Ops, its own.
mlir::Location withOps(mlir::Location Call, mlir::ArrayAttr Ops);
mlir::Location withoutOps(mlir::Location Call);

/// Those of each call that \p Command stands for. There are none in a stage
/// that was dumped without locations.
llvm::SmallVector<mlir::ArrayAttr, 1> findOps(mlir::Location Command);

/// What one line, in one layer and phase, adds to a kernel.
struct Share {
  mlir::Location Loc;
  /// In any unit of time that the others have too.
  double Cost = 0;
  double Flops = 0;
};

mlir::Location withShares(mlir::Location Launch, llvm::ArrayRef<Share> Shares);
/// Those of all the launches that \p Command stands for.
llvm::SmallVector<Share> findShares(mlir::Location Command);

/// Puts the costliest first, and keeps equal ones in order.
void sortByCost(llvm::MutableArrayRef<Share> Shares);

} // namespace ingot

#endif // INGOT_COMPILER_SUPPORT_LABELS_H
