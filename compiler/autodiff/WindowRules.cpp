/// \file
/// Derivatives of the ops that slide a window.

#include "compiler/autodiff/Rules.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

template <>
Gradients derive(nn::Builder &B, PatchesOp Op, Expr G) {
  Type Sums = typeOf(Op.getInput()).clone(B.getF32Type());
  return {B.convert(B.make<OverlapAddOp>(Sums, B.toF32(G), Op.getStride(),
                                         Op.getPadding(), Op.getDilation()),
                    elementOf(G))};
}

template <>
Gradients derive(nn::Builder &B, OverlapAddOp Op, Expr G) {
  return {B.make<PatchesOp>(Op.getInput().getType(), G, Op.getStride(),
                            Op.getPadding(), Op.getDilation(), APFloat(0.0))};
}

template <>
Gradients derive(nn::Builder &B, FirstMaxOp Op, Expr G) {
  int64_t Axis = rankOf(G) - 1;
  Expr Places = B.iota({shapeOf(Op.getInput())[Axis], 1}, B.getI32Type());
  // Widened only once it is repeated, so that it is stored narrow.
  Expr Winner = B.convert(
      B.broadcast(B.unsqueeze(Op.getPlace(), Axis), shapeOf(Op.getInput())),
      B.getI32Type());
  return {B.select(B.compare(Predicate::Eq, Winner, Places),
                   B.unsqueeze(G, Axis), 0.0)};
}

/// The gradient of \p Operand, as a \p ResultT with the window of \p Op.
template <typename ResultT, typename OpT>
static Value convolve(nn::Builder &B, OpT Op, Value Operand, Value Lhs,
                      Value Rhs) {
  Type Element = elementOf(Operand);
  Lhs = B.convert(Lhs, Element);
  Rhs = B.convert(Rhs, Element);
  return B.convert(B.make<ResultT>(typeOf(Operand).clone(B.getF32Type()), Lhs,
                                   Rhs, Op.getStride(), Op.getPadding(),
                                   Op.getDilation(), Op.getGroups(),
                                   Op.getPrecision()),
                   Element);
}

template <>
Gradients derive(nn::Builder &B, ConvOp Op, Expr G) {
  Value Input = Op.getInput(), Weight = Op.getWeight();
  return {convolve<ConvInputGradOp>(B, Op, Input, G, Weight),
          convolve<ConvWeightGradOp>(B, Op, Weight, Input, G)};
}

template <>
Gradients derive(nn::Builder &B, ConvInputGradOp Op, Expr G) {
  Value Small = Op.getGradient(), Weight = Op.getWeight();
  return {convolve<ConvOp>(B, Op, Small, G, Weight),
          convolve<ConvWeightGradOp>(B, Op, Weight, G, Small)};
}

template <>
Gradients derive(nn::Builder &B, ConvWeightGradOp Op, Expr G) {
  Value Input = Op.getInput(), Small = Op.getGradient();
  return {convolve<ConvInputGradOp>(B, Op, Input, Small, G),
          convolve<ConvOp>(B, Op, Small, Input, G)};
}

void attachWindowRules(MLIRContext &Context) {
  attachRules<PatchesOp, OverlapAddOp, FirstMaxOp, ConvOp, ConvInputGradOp,
              ConvWeightGradOp>(Context);
}

} // namespace ingot
