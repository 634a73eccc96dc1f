/// \file
/// Relates a planned launch to the routine that it runs.

#ifndef INGOT_COMPILER_ANALYSIS_LAUNCHES_H
#define INGOT_COMPILER_ANALYSIS_LAUNCHES_H

#include "dialects/exec/Ops.h"

namespace ingot {

/// Where \p Launch puts each result of \p Routine. One that overwrites an
/// argument is among the launch's updates, and any other among its writes.
llvm::SmallVector<exec::SliceAttr> getResultSlices(exec::LaunchOp Launch,
                                                   nn::RoutineOp Routine);

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_LAUNCHES_H
