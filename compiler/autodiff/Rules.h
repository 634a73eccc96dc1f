/// \file
/// How a derivative rule is written and attached to its op.

#ifndef INGOT_COMPILER_AUTODIFF_RULES_H
#define INGOT_COMPILER_AUTODIFF_RULES_H

#include "dialects/nn/Builder.h"

namespace ingot {

/// One gradient for each operand; a null or missing one is zero.
using Gradients = llvm::SmallVector<mlir::Value>;

/// The rule of \p OpT, given the gradient \p G of its first result, the only
/// one that a model sees. Each family's file specializes it.
template <typename OpT>
Gradients derive(nn::Builder &B, OpT Op, nn::Expr G);

/// The cast by which mixed precision stores \p V in 16 bits, or null.
nn::CastOp findStored(mlir::Value V);

/// \p Result, read from the 16-bit copy if that is all that the loss sees of
/// it. A rule that needs only its op's result then keeps no other tensor alive.
nn::Expr getStored(nn::Builder &B, mlir::Value Result);

template <typename OpT>
struct RuleModel : nn::Differentiable::ExternalModel<RuleModel<OpT>, OpT> {
  Gradients pullBack(mlir::Operation *Op, nn::Builder &B,
                     llvm::ArrayRef<mlir::Value> G) const {
    return derive(B, llvm::cast<OpT>(Op), B(G.front()));
  }
};

template <typename... OpTs>
void attachRules(mlir::MLIRContext &Context) {
  (OpTs::template attachInterface<RuleModel<OpTs>>(Context), ...);
}

void attachElementwiseRules(mlir::MLIRContext &Context);
void attachLinearRules(mlir::MLIRContext &Context);
void attachCompositeRules(mlir::MLIRContext &Context);
void attachWindowRules(mlir::MLIRContext &Context);

} // namespace ingot

#endif // INGOT_COMPILER_AUTODIFF_RULES_H
