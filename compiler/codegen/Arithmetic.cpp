#include "compiler/codegen/Arithmetic.h"

#include "dialects/exec/Ops.h"
#include "dialects/kernel/Ops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cfloat>

using namespace mlir;
using ingot::nn::Predicate;

namespace ingot {

Type getRegisterType(Type Element) {
  if (isa<FloatType>(Element))
    return Float32Type::get(Element.getContext());
  return IntegerType::get(Element.getContext(),
                          Element.getIntOrFloatBitWidth());
}

/// A bf16 is moved as bits: given the type itself, LLVM calls a library routine
/// on processors that lack it.
static Type getStoredType(Type Element) {
  if (Element.isF32() || Element.isF16())
    return Element;
  return IntegerType::get(Element.getContext(), 8 * nn::bytesOf(Element));
}

Type getPointerType(Type Element) {
  return kernel::PointerType::get(Element.getContext(), getStoredType(Element));
}

template <typename OpT>
static Reg castBy(Reg X, Type Element) {
  return X.code().make<OpT>(Code::typeOf(Element, X.width()), X);
}

Reg toStored(Reg X, Type Element) {
  if (!nn::isHalf(Element))
    return resize(X, getStoredType(Element));
  // LLVM cannot see that rounding twice changes nothing, but this folds.
  return reinterpret(castBy<arith::TruncFOp>(X, Element),
                     getStoredType(Element));
}

Reg fromStored(Reg X, Type Element) {
  Type To = getRegisterType(Element);
  if (!nn::isHalf(Element))
    return resize(X, To);
  return castBy<arith::ExtFOp>(reinterpret(X, Element), To);
}

Reg emitConstant(Code &C, nn::ConstantOp Op) {
  Type Element = nn::elementOf(Op);
  if (isa<FloatType>(Element))
    return C.real(Op.getValue().getSplatValue<APFloat>().convertToDouble());
  return C.constant(C.getIntegerAttr(getRegisterType(Element),
                                     Op.getValue().getSplatValue<APInt>()));
}

static Reg like(Reg X, const RegOrNumber &Number) { return Number.like(X); }
static Reg isNegative(Reg X) { return compare(X, Predicate::Lt, 0); }

static Reg negate(Reg X) {
  return X.isFloat() ? X.code().make<arith::NegFOp>(X) : like(X, 0) - X;
}

static Reg absolute(Reg X) {
  return X.isFloat() ? X.code().make<math::AbsFOp>(X)
                     : choose(isNegative(X), negate(X), X);
}

static Reg sign(Reg X) {
  return choose(compare(X, Predicate::Gt, 0), like(X, 1),
                choose(isNegative(X), like(X, -1), X));
}

static Reg ordinal(Reg X) {
  Reg Size = reinterpret(absolute(X), X.code().getI32Type());
  return choose(
      compare(X, Predicate::Eq, X),
      choose(isNegative(reinterpret(X, Size.element())), negate(Size), Size),
      INT32_MAX);
}

static Reg truncateToInteger(Reg X, Type Element) {
  Code &C = X.code();
  unsigned Bits = Element.getIntOrFloatBitWidth();
  bool Signed = Bits > 8;
  APInt Least = Signed ? APInt::getSignedMinValue(Bits) : APInt::getZero(Bits);
  double Limit = std::ldexp(1.0, static_cast<int>(Signed ? Bits - 1 : Bits));
  Reg Result = Signed ? castBy<arith::FPToSIOp>(X, Element)
                      : castBy<arith::FPToUIOp>(X, Element);
  Result = choose(compare(X, Predicate::Ge, Limit),
                  C.constant(C.getIntegerAttr(Element, Least - 1)), Result);
  Result = choose(compare(X, Predicate::Le, Signed ? -Limit : 0),
                  C.constant(C.getIntegerAttr(Element, Least)), Result);
  return choose(compare(X, Predicate::Eq, X), Result, 0);
}

static Reg convert(Reg X, Type Element) {
  Type To = getRegisterType(Element);
  if (X.element() == To)
    return X;
  if (To.isInteger(1))
    return compare(X, Predicate::Ne, 0);
  if (X.isFloat())
    return truncateToInteger(X, To);
  if (!To.isF32())
    return resize(X, To);
  return X.element().getIntOrFloatBitWidth() <= 8
             ? castBy<arith::UIToFPOp>(X, To)
             : castBy<arith::SIToFPOp>(X, To);
}

/// Python's divmod. The hardware truncates, so a remainder whose sign differs
/// from the divisor's means that the quotient is one too high.
static std::pair<Reg, Reg> divideFloored(Reg A, Reg B) {
  Code &C = A.code();
  auto IsOff = [&](Reg Rest) {
    return compare(Rest, Predicate::Ne, 0) & (isNegative(Rest) ^ isNegative(B));
  };
  Reg ByZero = compare(B, Predicate::Eq, 0);
  if (A.isFloat()) {
    Reg Rest = A % B, Off = IsOff(Rest);
    Reg Exact = C.make<math::FloorOp>((A - Rest) / B + 0.5);
    Reg Huge = compare(absolute(Exact), Predicate::Ge, 1 << 23);
    return {choose(ByZero | Huge, C.make<math::FloorOp>(A / B),
                   choose(Off, Exact - 1, Exact)),
            choose(Off, Rest + B, Rest)};
  }
  if (A.element().isInteger(8)) {
    Reg Safe = choose(ByZero, like(B, 1), B);
    return {choose(ByZero, like(A, 0), A / Safe), A % Safe};
  }
  // Dividing by 0 traps, and so does dividing the least integer by -1.
  Reg Special = ByZero | compare(B, Predicate::Eq, -1);
  Reg Safe = choose(Special, like(B, 1), B);
  Reg Whole = C.make<arith::DivSIOp>(A, Safe), Rest = A - Whole * Safe;
  Reg Off = IsOff(Rest);
  return {choose(Special, A * B, choose(Off, Whole - 1, Whole)),
          choose(Off, Rest + B, Rest)};
}

static bool keepsSubnormals(Operation *Op) {
  auto Settings = exec::SettingsOp::of(Op->getParentOfType<ModuleOp>());
  return Settings && Settings.getSubnormals();
}

// The polynomials for these two end with the normal range, so what lies below
// is shifted into it.

/// e^x = e^(x + 32) * e^-32
static Reg subnormalExponential(Reg X) {
  constexpr double Least = -87, Shift = 32;
  Reg IsLow = compare(X, Predicate::Lt, Least);
  Reg Power = exponential(choose(IsLow, X + Shift, X));
  return Power * choose(IsLow, like(X, std::exp(-Shift)), 1);
}

/// log(x) = log(x * 2^24) - log(2^24)
static Reg subnormalLogarithm(Reg X) {
  constexpr double Factor = 0x1p24;
  Reg IsLow = compare(X, Predicate::Lt, FLT_MIN);
  return logarithm(X * choose(IsLow, like(X, Factor), 1)) -
         choose(IsLow, like(X, std::log(Factor)), 0);
}

static Reg emitUnary(Operation *Op, Reg X) {
  Code &C = X.code();
  return llvm::TypeSwitch<Operation *, Reg>(Op)
      .Case([&](nn::NegOp) { return negate(X); })
      .Case([&](nn::AbsOp) { return absolute(X); })
      .Case([&](nn::SignOp) { return sign(X); })
      .Case([&](nn::OrdinalOp) { return ordinal(X); })
      .Case([&](nn::FloorOp) { return C.make<math::FloorOp>(X); })
      .Case([&](nn::SqrtOp) { return C.make<math::SqrtOp>(X); })
      .Case([&](nn::ExpOp) {
        return keepsSubnormals(Op) ? subnormalExponential(X) : exponential(X);
      })
      .Case([&](nn::Expm1Op) { return C.make<math::ExpM1Op>(X); })
      .Case([&](nn::LogOp) {
        return keepsSubnormals(Op) ? subnormalLogarithm(X) : logarithm(X);
      })
      .Case([&](nn::Log1pOp) { return C.make<math::Log1pOp>(X); })
      .Case([&](nn::SinOp) { return C.make<math::SinOp>(X); })
      .Case([&](nn::CosOp) { return C.make<math::CosOp>(X); })
      .Case([&](nn::TanhOp) { return C.make<math::TanhOp>(X); })
      .Case([&](nn::ErfOp) { return C.make<math::ErfOp>(X); })
      .Case([&](nn::SigmoidOp) {
        return C.real(1) / (exponential(negate(X)) + 1);
      })
      .Case([&](nn::ReluOp) { return maximum(C.real(0), X); })
      .Case([&](nn::NotOp) { return X ^ 1; })
      .Case([&](nn::CastOp Cast) { return convert(X, nn::elementOf(Cast)); })
      .Case<nn::CopyOp, nn::DetachOp, nn::BarrierOp>([&](auto) { return X; });
}

static Reg emitBinary(Operation *Op, Reg L, Reg R) {
  int64_t Width = std::max(L.width(), R.width());
  L = widen(L, Width);
  R = widen(R, Width);
  return llvm::TypeSwitch<Operation *, Reg>(Op)
      .Case([&](nn::AddOp) { return L + R; })
      .Case([&](nn::SubOp) { return L - R; })
      .Case([&](nn::MulOp) { return L * R; })
      .Case([&](nn::DivOp) { return L / R; })
      .Case([&](nn::FloorDivOp) { return divideFloored(L, R).first; })
      .Case([&](nn::ModOp) { return divideFloored(L, R).second; })
      .Case([&](nn::PowOp) { return L.code().make<math::PowFOp>(L, R); })
      .Case([&](nn::MaximumOp) { return maximum(L, R); })
      .Case([&](nn::MinimumOp) { return minimum(L, R); })
      .Case([&](nn::AndOp) { return L & R; })
      .Case([&](nn::OrOp) { return L | R; })
      .Case([&](nn::CompareOp Test) {
        return compare(L, Test.getPredicate(), R);
      });
}

static Reg reciprocal(Reg X, arith::FastMathFlags Allowed) {
  return X.code().make<arith::DivFOp>(widen(like(X, 1), X.width()), X, Allowed);
}

Reg approximateExponential(Reg X) {
  return X.code().make<math::ExpOp>(X, arith::FastMathFlags::afn);
}

/// Null for an op that has no approximation.
static Reg approximate(Operation *Op, const Regs &Operands) {
  using enum arith::FastMathFlags;
  Reg X = Operands.front();
  Code &C = X.code();
  return llvm::TypeSwitch<Operation *, Reg>(Op)
      .Case([&](nn::ExpOp) { return approximateExponential(X); })
      .Case([&](nn::SigmoidOp) {
        return reciprocal(approximateExponential(negate(X)) + 1, afn);
      })
      .Case([&](nn::TanhOp) { return C.make<math::TanhOp>(X, afn); })
      .Case([&](nn::ErfOp) { return C.make<math::ErfOp>(X, afn); })
      // A divisor that a whole row shares is inverted once.
      .Case([&](nn::DivOp) { return X * reciprocal(Operands[1], arcp); })
      .Case([&](nn::PowOp Power) {
        return nn::getConstant(Power.getRhs()) == -0.5
                   ? C.make<math::RsqrtOp>(X, afn)
                   : Reg();
      })
      .Default(Reg());
}

/// A product and a sum are never contracted, so a value that two kernels
/// recompute has the same bits in both.
Reg emitElementwise(Operation *Op, const Regs &Operands) {
  if (isa<nn::SelectOp>(Op))
    return choose(Operands[0], Operands[1], Operands[2]);
  Reg Result =
      Op->hasAttr(nn::ApproximateAttribute) ? approximate(Op, Operands) : Reg();
  if (!Result)
    Result = Operands.size() == 1 ? emitUnary(Op, Operands[0])
                                  : emitBinary(Op, Operands[0], Operands[1]);
  Type Element = nn::elementOf(Op->getResult(0));
  return Result.isFloat() ? fromStored(toStored(Result, Element), Element)
                          : Result;
}

} // namespace ingot
