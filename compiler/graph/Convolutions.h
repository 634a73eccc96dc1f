/// \file
/// Convolutions and their gradients, spelt as products of patches. Patches are
/// a view, so a CPU's product gathers them as it packs.

#ifndef INGOT_COMPILER_GRAPH_CONVOLUTIONS_H
#define INGOT_COMPILER_GRAPH_CONVOLUTIONS_H

#include "dialects/nn/Builder.h"

namespace ingot {

mlir::Value spellConvolution(nn::Builder &B, nn::ConvOp Op);
mlir::Value spellConvolution(nn::Builder &B, nn::ConvInputGradOp Op);
mlir::Value spellConvolution(nn::Builder &B, nn::ConvWeightGradOp Op);

} // namespace ingot

#endif // INGOT_COMPILER_GRAPH_CONVOLUTIONS_H
