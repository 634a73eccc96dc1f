/// \file
/// Relates a planned launch to the routine that it runs.

#ifndef INGOT_COMPILER_ANALYSIS_LAUNCHES_H
#define INGOT_COMPILER_ANALYSIS_LAUNCHES_H

#include "dialects/exec/Ops.h"

namespace ingot {

/// The launches of \p List in order, with those of its loops.
llvm::SmallVector<exec::LaunchOp> listLaunches(mlir::Operation *List);

/// How often \p Op runs in its entry or list, by the loops around it.
int64_t countRuns(mlir::Operation *Op);

/// Where \p Launch puts each result of \p Routine. One that overwrites an
/// argument is among the launch's updates, and any other among its writes.
llvm::SmallVector<exec::SliceAttr> getResultSlices(exec::LaunchOp Launch,
                                                   nn::RoutineOp Routine);

/// The name of what \p Op runs, if it is a call or a command. A kernel keeps it
/// in the profile, the trace and the machine code.
llvm::StringRef findKernelName(mlir::Operation *Op);

/// The locations of the ops that \p Op stands for, if it is a fusion, a call or
/// a command, and otherwise its own.
llvm::SmallVector<mlir::Location> locateParts(mlir::Operation *Op);

/// The location of each op of \p Routine, less its terminator, in this launch.
llvm::SmallVector<mlir::Location> locateOps(exec::LaunchOp Launch,
                                            nn::RoutineOp Routine);

/// The location of each of its results, so that a buffer counts for the layer
/// that computes it.
llvm::SmallVector<mlir::Location> locateResults(exec::LaunchOp Launch,
                                                nn::RoutineOp Routine);

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_LAUNCHES_H
