#include "compiler/analysis/Launches.h"

using namespace mlir;

namespace ingot {

SmallVector<exec::SliceAttr> getResultSlices(exec::LaunchOp Launch,
                                             nn::RoutineOp Routine) {
  SmallVector<exec::SliceAttr> Slices;
  unsigned Written = 0, Updated = 0;
  for (unsigned Result : llvm::seq<unsigned>(Routine.getYielded().size()))
    Slices.push_back(cast<exec::SliceAttr>(
        Routine.getOverwritten(Result) ? Launch.getUpdates()[Updated++]
                                       : Launch.getWrites()[Written++]));
  return Slices;
}

} // namespace ingot
