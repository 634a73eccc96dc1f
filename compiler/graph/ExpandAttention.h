/// \file
/// The plain path of attention, and which ops have to take it on a GPU.

#ifndef INGOT_COMPILER_GRAPH_EXPANDATTENTION_H
#define INGOT_COMPILER_GRAPH_EXPANDATTENTION_H

#include "dialects/nn/Builder.h"

namespace ingot {

/// Build each result of \p Op out of batched products and a softmax.
llvm::SmallVector<mlir::Value> expandAttention(nn::Builder &B,
                                               nn::AttentionOp Op);
llvm::SmallVector<mlir::Value> expandAttention(nn::Builder &B,
                                               nn::AttentionGradOp Op);

// These take an attention or its gradient, and give nothing if a GPU can run it
// in that way.
std::optional<llvm::StringRef> whyNotFused(mlir::Operation *Op);
std::optional<llvm::StringRef> whyNotOnTensorCores(mlir::Operation *Op,
                                                   unsigned Chip);

} // namespace ingot

#endif // INGOT_COMPILER_GRAPH_EXPANDATTENTION_H
