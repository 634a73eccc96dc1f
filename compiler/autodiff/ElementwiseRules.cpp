/// \file
/// Derivatives of the elementwise ops. At a kink they are PyTorch's.

#include "compiler/autodiff/Rules.h"

#include <numbers>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

CastOp findStored(Value V) {
  for (Operation *User : V.getUsers()) {
    if (User->hasAttr(StoredAttribute))
      return cast<CastOp>(User);
    if (CastOp Found =
            isa<ReshapeOp>(User) ? findStored(User->getResult(0)) : CastOp())
      return Found;
  }
  return {};
}

Expr getStored(nn::Builder &B, Value Result) {
  CastOp Half = findStored(Result);
  return Half ? B.toF32(B.reshape(Half, shapeOf(Result))) : B(Result);
}

/// The gradient goes to the operand that wins by \p Wins; a tie shares it.
static Gradients deriveChoice(nn::Builder &B, Predicate Wins, Value L, Value R,
                              Expr G) {
  Expr Share = B.select(B.compare(Predicate::Eq, L, R), G * 0.5, G);
  return {B.select(B.compare(Wins, R, L), 0.0, Share),
          B.select(B.compare(Wins, L, R), 0.0, Share)};
}

template <>
Gradients derive(nn::Builder &B, NegOp Op, Expr G) {
  return {-G};
}

template <>
Gradients derive(nn::Builder &B, AbsOp Op, Expr G) {
  return {G * apply<SignOp>(B(Op.getInput()))};
}

template <>
Gradients derive(nn::Builder &B, SignOp Op, Expr G) {
  return {};
}

template <>
Gradients derive(nn::Builder &B, FloorOp Op, Expr G) {
  return {};
}

template <>
Gradients derive(nn::Builder &B, SqrtOp Op, Expr G) {
  return {G / (B(Op.getResult()) * 2.0)};
}

template <>
Gradients derive(nn::Builder &B, ExpOp Op, Expr G) {
  return {G * Op.getResult()};
}

template <>
Gradients derive(nn::Builder &B, Expm1Op Op, Expr G) {
  return {G * apply<ExpOp>(B(Op.getInput()))};
}

template <>
Gradients derive(nn::Builder &B, LogOp Op, Expr G) {
  return {G / Op.getInput()};
}

template <>
Gradients derive(nn::Builder &B, Log1pOp Op, Expr G) {
  return {G / (B(Op.getInput()) + 1.0)};
}

template <>
Gradients derive(nn::Builder &B, SinOp Op, Expr G) {
  return {G * apply<CosOp>(B(Op.getInput()))};
}

template <>
Gradients derive(nn::Builder &B, CosOp Op, Expr G) {
  return {-(G * apply<SinOp>(B(Op.getInput())))};
}

template <>
Gradients derive(nn::Builder &B, TanhOp Op, Expr G) {
  Expr Y = getStored(B, Op.getResult());
  return {G * (1.0 - Y * Y)};
}

template <>
Gradients derive(nn::Builder &B, ErfOp Op, Expr G) {
  Expr X = B(Op.getInput());
  return {G * (apply<ExpOp>(-(X * X)) * (2 * std::numbers::inv_sqrtpi))};
}

template <>
Gradients derive(nn::Builder &B, SigmoidOp Op, Expr G) {
  Expr Y = getStored(B, Op.getResult());
  return {G * (Y * (1.0 - Y))};
}

/// Tests the result, which the next layer keeps anyway, and not the input.
template <>
Gradients derive(nn::Builder &B, ReluOp Op, Expr G) {
  Expr Y = getStored(B, Op.getResult());
  return {B.select(B.compare(Predicate::Le, Y, 0.0), 0.0, G)};
}

template <>
Gradients derive(nn::Builder &B, BarrierOp Op, Expr G) {
  return {apply<BarrierOp>(G)};
}

template <>
Gradients derive(nn::Builder &B, CopyOp Op, Expr G) {
  return {G};
}

template <>
Gradients derive(nn::Builder &B, CastOp Op, Expr G) {
  return {B.convert(G, elementOf(Op.getInput()))};
}

template <>
Gradients derive(nn::Builder &B, AddOp Op, Expr G) {
  return {G, G};
}

template <>
Gradients derive(nn::Builder &B, SubOp Op, Expr G) {
  return {G, -G};
}

template <>
Gradients derive(nn::Builder &B, MulOp Op, Expr G) {
  return {G * Op.getRhs(), G * Op.getLhs()};
}

template <>
Gradients derive(nn::Builder &B, DivOp Op, Expr G) {
  Expr Quotient = G / Op.getRhs();
  return {Quotient, -(Quotient * Op.getResult())};
}

template <>
Gradients derive(nn::Builder &B, FloorDivOp Op, Expr G) {
  return {};
}

template <>
Gradients derive(nn::Builder &B, ModOp Op, Expr G) {
  return {G, -(G * B.binary<FloorDivOp>(Op.getLhs(), Op.getRhs()))};
}

template <>
Gradients derive(nn::Builder &B, PowOp Op, Expr G) {
  Expr Base = B(Op.getLhs()), Power = B(Op.getRhs());
  if (std::optional<double> Known = getConstant(Power)) {
    if (*Known == 0)
      return {};
    return {G * (B.binary<PowOp>(Base, *Known - 1) * *Known)};
  }
  Expr ByBase = Power * B.binary<PowOp>(Base, Power - 1.0);
  Expr ByPower = apply<LogOp>(Base) * Op.getResult();
  Expr Flat = B.binary<AndOp>(B.compare(Predicate::Eq, Base, 0.0),
                              B.compare(Predicate::Ge, Power, 0.0));
  return {G * B.select(B.compare(Predicate::Eq, Power, 0.0), 0.0, ByBase),
          G * B.select(Flat, 0.0, ByPower)};
}

template <>
Gradients derive(nn::Builder &B, MaximumOp Op, Expr G) {
  return deriveChoice(B, Predicate::Gt, Op.getLhs(), Op.getRhs(), G);
}

template <>
Gradients derive(nn::Builder &B, MinimumOp Op, Expr G) {
  return deriveChoice(B, Predicate::Lt, Op.getLhs(), Op.getRhs(), G);
}

template <>
Gradients derive(nn::Builder &B, SelectOp Op, Expr G) {
  return {Value(), B.select(Op.getCondition(), G, 0.0),
          B.select(Op.getCondition(), 0.0, G)};
}

void attachElementwiseRules(MLIRContext &Context) {
  attachRules<NegOp, AbsOp, SignOp, FloorOp, SqrtOp, ExpOp, Expm1Op, LogOp,
              Log1pOp, SinOp, CosOp, TanhOp, ErfOp, SigmoidOp, ReluOp, CopyOp,
              BarrierOp, CastOp, AddOp, SubOp, MulOp, DivOp, FloorDivOp, ModOp,
              PowOp, MaximumOp, MinimumOp, SelectOp>(Context);
}

} // namespace ingot
