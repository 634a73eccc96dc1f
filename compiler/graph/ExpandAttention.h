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

/// Why the tensor-core kernel cannot run \p Op, an attention or its gradient,
/// or nothing if it can.
std::optional<llvm::StringRef> whyNotOnTensorCores(mlir::Operation *Op);

} // namespace ingot

#endif // INGOT_COMPILER_GRAPH_EXPANDATTENTION_H
