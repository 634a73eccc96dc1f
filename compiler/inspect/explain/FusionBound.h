/// \file
/// What a step would cost if fusion were perfect.

#ifndef INGOT_COMPILER_INSPECT_EXPLAIN_FUSIONBOUND_H
#define INGOT_COMPILER_INSPECT_EXPLAIN_FUSIONBOUND_H

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// Of one replica's step in which each matmul, convolution and attention is a
/// launch, one more updates all state, and any other work rides along for free.
struct FusionBound {
  int64_t Launches = 0;
  /// Each of those reads its operands and writes its results once.
  double Bytes = 0;
};

/// \p Module is as `autodiff` leaves it, so nothing is chunked or recomputed.
FusionBound findFusionBound(mlir::ModuleOp Module);

} // namespace ingot

#endif // INGOT_COMPILER_INSPECT_EXPLAIN_FUSIONBOUND_H
