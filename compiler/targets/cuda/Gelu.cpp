/// \file
/// A formula is known by its values. Only a few smooth ops may take part, and
/// short formulas of those that agree on many points are the same function.

#include "compiler/targets/cuda/Gelu.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;
using namespace ingot;
using namespace ingot::nn;

/// GELU is x * sigmoid(Slope * (x + Cubic * x^3)).
static constexpr double Slope =
    2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
static constexpr double Cubic = 0.044715;
static constexpr size_t MostOps = 64;

static double sigmoid(double X) { return 1 / (1 + std::exp(-X)); }

template <typename T, typename F>
static T gelu(T X, F Sigmoid) {
  return X * Sigmoid(X * (X * X * (Slope * Cubic) + Slope));
}

template <typename T, typename F>
static T geluSlope(T X, F Sigmoid) {
  T Square = X * X;
  T Gate = Sigmoid(X * (Square * (Slope * Cubic) + Slope));
  T Inner = X * (Square * (3 * Slope * Cubic) + Slope);
  return Gate * ((1.0 - Gate) * Inner + 1.0);
}

static bool isSmooth(Operation *Op) {
  return isa<ReshapeOp>(Op) ||
         (isa<CastOp>(Op) && getWidened(Op->getResult(0))) ||
         (isa<AddOp, SubOp, MulOp, DivOp, NegOp, TanhOp, SigmoidOp, ExpOp>(
              Op) &&
          elementOf(Op->getResult(0)).isF32());
}

static double evaluate(Operation *Op, double A, double B) {
  return llvm::TypeSwitch<Operation *, double>(Op)
      .Case([&](AddOp) { return A + B; })
      .Case([&](SubOp) { return A - B; })
      .Case([&](MulOp) { return A * B; })
      .Case([&](DivOp) { return A / B; })
      .Case([&](NegOp) { return -A; })
      .Case([&](TanhOp) { return std::tanh(A); })
      .Case([&](SigmoidOp) { return sigmoid(A); })
      .Case([&](ExpOp) { return std::exp(A); })
      .Default(A);
}

namespace {

/// What the last op of a formula makes of an input and at most one other
/// tensor.
class Curve {
public:
  Curve(Operation *Last, Value Input) : Input(Input) { Fits = add(Last); }

  /// \p Expected takes the input and the other.
  bool equals(function_ref<double(double, double)> Expected) const;
  bool isInputNeeded() const;

  Value Other;

private:
  bool add(Operation *Op);
  double valueAt(double OfInput, double OfOther) const;

  Value Input;
  /// In an order that can run.
  llvm::SetVector<Operation *> Ops;
  size_t Visited = 0;
  bool Fits;
};

} // namespace

bool Curve::add(Operation *Op) {
  if (++Visited > MostOps)
    return false;
  for (Value Operand : Op->getOperands()) {
    Operation *Source = Operand.getDefiningOp();
    if (Operand == Input || getConstant(Operand) || Ops.contains(Source))
      continue;
    if (isSmooth(Source) ? !add(Source) : Other && Other != Operand)
      return false;
    if (!isSmooth(Source))
      Other = Operand;
  }
  return Ops.insert(Op);
}

double Curve::valueAt(double OfInput, double OfOther) const {
  llvm::SmallDenseMap<Value, double, 32> Known{{Input, OfInput}};
  if (Other)
    Known[Other] = OfOther;
  auto Get = [&](Value V) { return getConstant(V).value_or(Known.lookup(V)); };
  for (Operation *Op : Ops) {
    double Result = evaluate(Op, Get(Op->getOperands().front()),
                             Get(Op->getOperands().back()));
    Known[Op->getResult(0)] = Result;
  }
  return Known.at(Ops.back()->getResult(0));
}

bool Curve::equals(function_ref<double(double, double)> Expected) const {
  // The constants of a formula are rounded to f32.
  constexpr double Rounding = 1e-6;
  constexpr std::array Points{0.7, -0.9, 1e-3, -0.05, 0.3, 1.3,  -1.7,
                              2.2, -2.6, 3.1,  -3.8,  5.0, -6.5, 9.0};
  if (!Fits)
    return false;
  for (double A : Points)
    for (double B : ArrayRef(Points).take_front(Other ? Points.size() : 1))
      if (!(std::abs(valueAt(A, B) - Expected(A, B)) <= Rounding * std::abs(A)))
        return false;
  return true;
}

bool Curve::isInputNeeded() const {
  llvm::SetVector<Value> Derived;
  Derived.insert(Input);
  for (size_t Next = 0; Next < Derived.size(); ++Next) {
    for (Operation *User : Derived[Next].getUsers()) {
      if (!Ops.contains(User))
        return true;
      if (User != Ops.back())
        Derived.insert(User->getResult(0));
    }
  }
  return false;
}

/// The first formula of \p Input, and of its type, that \p Accepts.
static std::optional<GeluMatch>
find(Value Input, function_ref<bool(const Curve &)> Accepts) {
  llvm::SetVector<Value> Derived;
  Derived.insert(Input);
  for (size_t Next = 0; Next < std::min(Derived.size(), MostOps); ++Next) {
    for (Operation *User : Derived[Next].getUsers()) {
      if (isSmooth(User) ? !Derived.insert(User->getResult(0))
                         : !isa<CastOp>(User))
        continue;
      if (isa<ReshapeOp>(User) || !isAlike(User->getResult(0), Input))
        continue;
      if (Curve Found(User, Input); Accepts(Found))
        return GeluMatch{User->getResult(0), Found.Other,
                         Found.isInputNeeded()};
    }
  }
  return std::nullopt;
}

std::optional<GeluMatch> ingot::findGeluOf(Value Input) {
  return find(Input, [](const Curve &Found) {
    return !Found.Other &&
           Found.equals([](double X, double) { return gelu(X, sigmoid); });
  });
}

std::optional<GeluMatch> ingot::findGeluGradOf(Value Gradient) {
  return find(Gradient, [&](const Curve &Found) {
    return Found.Other && isAlike(Found.Other, Gradient) &&
           Found.equals(
               [](double G, double X) { return G * geluSlope(X, sigmoid); });
  });
}

static Expr buildSigmoid(bool Rounded, Expr X) {
  Expr Gate = apply<SigmoidOp>(X);
  if (Rounded)
    Gate.getDefiningOp()->setAttr(ApproximateAttribute,
                                  X.builder().getUnitAttr());
  return Gate;
}

Expr ingot::buildGelu(Expr X, bool Rounded) {
  return gelu(X, std::bind_front(buildSigmoid, Rounded));
}

Expr ingot::buildGeluSlope(Expr X, bool Rounded) {
  return geluSlope(X, std::bind_front(buildSigmoid, Rounded));
}
