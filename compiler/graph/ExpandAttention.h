/// \file
/// The plain path of attention.

#ifndef INGOT_COMPILER_GRAPH_EXPANDATTENTION_H
#define INGOT_COMPILER_GRAPH_EXPANDATTENTION_H

#include "dialects/nn/Builder.h"

namespace ingot {

/// Build each result of \p Op out of batched matmuls and a softmax.
llvm::SmallVector<mlir::Value> expandAttention(nn::Builder &B,
                                               nn::AttentionOp Op);
llvm::SmallVector<mlir::Value> expandAttention(nn::Builder &B,
                                               nn::AttentionGradOp Op);

/// The gradient of each score after its bias, in the same way.
mlir::Value buildBiasGradient(nn::Builder &B, nn::AttentionGradOp Op);

/// Does so for each attention and gradient in \p Module that \p Takes that
/// path.
void expandAttentions(mlir::ModuleOp Module,
                      llvm::function_ref<bool(mlir::Operation *)> Takes);

} // namespace ingot

#endif // INGOT_COMPILER_GRAPH_EXPANDATTENTION_H
