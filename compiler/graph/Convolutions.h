/// \file
/// Convolutions and their gradients, as matmuls of patches. Patches are
/// a view, so a CPU's matmul gathers them as it packs.

#ifndef INGOT_COMPILER_GRAPH_CONVOLUTIONS_H
#define INGOT_COMPILER_GRAPH_CONVOLUTIONS_H

#include "dialects/nn/Builder.h"

namespace ingot {

mlir::Value decomposeConvolution(nn::Builder &B, nn::ConvOp Op);
mlir::Value decomposeConvolution(nn::Builder &B, nn::ConvInputGradOp Op);
mlir::Value decomposeConvolution(nn::Builder &B, nn::ConvWeightGradOp Op);

} // namespace ingot

#endif // INGOT_COMPILER_GRAPH_CONVOLUTIONS_H
