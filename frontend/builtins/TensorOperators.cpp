/// \file
/// Operators on tensors, which follow PyTorch's.

#include "frontend/builtins/Conversion.h"
#include "frontend/builtins/Operators.h"
#include "frontend/values/Printing.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

using ast::Operator;

static Value multiplyMatrices(Environment &E, const Argument &Lhs,
                              const Argument &Rhs, Span Where) {
  SmallVector<Value> Sides = promote(E, {Lhs, Rhs}, AtLeast::Float);
  ArrayRef<int64_t> L = shapeOf(requireAxis(Sides[0], Lhs)),
                    R = shapeOf(requireAxis(Sides[1], Rhs));
  auto Refuse = [&](const Twine &Reason) {
    failMismatch(Where,
                 llvm::formatv("cannot multiply {0} by {1}: {2}", printShape(L),
                               printShape(R), Reason.str()),
                 Lhs, Rhs);
  };
  int64_t Inner = R.take_back(2).front();
  if (L.back() != Inner)
    Refuse("the inner sizes " + Twine(L.back()) + " and " + Twine(Inner) +
           " differ");
  auto LeadingOf = [](ArrayRef<int64_t> Sizes) {
    return Sizes.drop_back(Sizes.take_back(2).size());
  };
  std::optional<Shape> Leading = broadcastShapes(LeadingOf(L), LeadingOf(R));
  if (!Leading)
    Refuse("the leading axes do not broadcast");

  auto CheckStacked = [&](ArrayRef<int64_t> Matrix) {
    Shape Sizes = Leading.value_or(Shape());
    llvm::append_range(Sizes, Matrix);
    checkShape(Sizes, Where);
  };
  CheckStacked(
      {L.size() > 1 ? L.drop_back().back() : 1, R.size() > 1 ? R.back() : 1});
  if (R.size() > 2) {
    CheckStacked(L.take_back(2));
    CheckStacked(R.take_back(2));
  }
  return E.builder().matmul(Sides[0], Sides[1]);
}

/// By repeated squaring.
static Value raiseIntegers(nn::Builder &B, Value Base, int64_t Exponent) {
  if (Exponent <= 1)
    return Exponent == 0 ? B.constantLike(1, Base) : Base;
  Expr Root = B(raiseIntegers(B, Base, Exponent / 2));
  return Exponent % 2 == 0 ? Root * Root : Root * Root * Base;
}

static Predicate getPredicate(Operator Op) {
  switch (Op) {
  case Operator::Equal:
    return Predicate::Eq;
  case Operator::NotEqual:
    return Predicate::Ne;
  case Operator::Less:
    return Predicate::Lt;
  case Operator::LessEqual:
    return Predicate::Le;
  case Operator::Greater:
    return Predicate::Gt;
  default:
    return Predicate::Ge;
  }
}

static SmallVector<Value> convertOperands(Environment &E, Operator Op,
                                          const Argument &Lhs,
                                          const Argument &Rhs) {
  if (Op == Operator::And || Op == Operator::Or)
    return {toBooleans(E, Lhs), toBooleans(E, Rhs)};
  bool IsWholePower = Rhs.Value.is<int64_t>() && Rhs.asInteger() >= 0;
  if (Op == Operator::Divide || (Op == Operator::Power && !IsWholePower))
    return promote(E, {Lhs, Rhs}, AtLeast::Float);
  return promote(E, {Lhs, Rhs},
                 ast::isComparison(Op) ? AtLeast::Boolean : AtLeast::Integer);
}

/// Whether \p Given is a number or a scalar that may have lost digits, or all
/// of them, in becoming the 16-bit \p Converted.
static bool isRoundedScalar(const Argument &Given, Value Converted) {
  if (!isHalf(elementOf(Converted)) || rankOf(Converted) != 0)
    return false;
  return Given.Value.isNumber() ? getConstant(Converted) != Given.Value.real()
                                : Given.Value.tensor() != Converted;
}

Value applyToTensors(Environment &E, Operator Op, const Argument &Lhs,
                     const Argument &Rhs, Span Where) {
  if (Op == Operator::Matmul)
    return multiplyMatrices(E, Lhs, Rhs, Where);
  SmallVector<Value> Sides = convertOperands(E, Op, Lhs, Rhs);
  checkBroadcast({Lhs, Rhs}, Sides, Where);
  nn::Builder &B = E.builder();
  // In these PyTorch keeps a scalar in f32, and rounds only the result.
  if (llvm::is_contained({Operator::Add, Operator::Subtract, Operator::Multiply,
                          Operator::Divide, Operator::FloorDivide},
                         Op) &&
      (isRoundedScalar(Lhs, Sides[0]) || isRoundedScalar(Rhs, Sides[1]))) {
    auto Widen = [&](const Argument &Side) {
      return Side.with(toTensor(E, Side, B.getF32Type()));
    };
    return B.convert(applyToTensors(E, Op, Widen(Lhs), Widen(Rhs), Where),
                     elementOf(Sides[0]));
  }
  Expr L = B(Sides[0]), R = B(Sides[1]);
  switch (Op) {
  case Operator::Add:
    return L + R;
  case Operator::Subtract:
    return L - R;
  case Operator::Multiply:
    return L * R;
  case Operator::Divide:
    return L / R;
  case Operator::FloorDivide:
    return B.binary<FloorDivOp>(L, R);
  case Operator::Modulo:
    return B.binary<ModOp>(L, R);
  case Operator::Power:
    return elementOf(L).isInteger() ? raiseIntegers(B, L, Rhs.asInteger())
                                    : B.binary<PowOp>(L, R);
  case Operator::And:
    return B.binary<AndOp>(L, R);
  case Operator::Or:
    return B.binary<OrOp>(L, R);
  default:
    return B.compare(getPredicate(Op), L, R);
  }
}

} // namespace ingot::frontend
