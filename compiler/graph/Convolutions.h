/// \file
/// Convolutions and their gradients, as matmuls of patches. Patches are
/// a view, so a CPU's matmul gathers them as it packs.

#ifndef INGOT_COMPILER_GRAPH_CONVOLUTIONS_H
#define INGOT_COMPILER_GRAPH_CONVOLUTIONS_H

#include "dialects/nn/Builder.h"

namespace ingot {

/// \p Op is a convolution or one of its gradients. A weight's gradient is
/// summed in parts, which run side by side, while they hold no more than \p
/// MostPartialSums numbers.
mlir::Value decomposeConvolution(nn::Builder &B, mlir::Operation *Op,
                                 int64_t MostPartialSums = 1 << 19);

} // namespace ingot

#endif // INGOT_COMPILER_GRAPH_CONVOLUTIONS_H
