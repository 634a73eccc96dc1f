#include "frontend/values/IntegerRange.h"

#include "dialects/nn/Ops.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

IntegerRange getRange(Type Element) {
  auto Width = static_cast<int>(Element.getIntOrFloatBitWidth());
  if (Width <= 8)
    return {0, std::ldexp(1, Width) - 1};
  return {-std::ldexp(1, Width - 1), std::ldexp(1, Width - 1) - 1};
}

static IntegerRange hull(std::initializer_list<double> Numbers) {
  return {std::min(Numbers), std::max(Numbers)};
}

static IntegerRange below(int64_t Count) {
  return {0, static_cast<double>(Count - 1)};
}

static IntegerRange scan(DataOp Data) {
  IntegerRange Range{HUGE_VAL, -HUGE_VAL};
  for (const APInt &Bits : Data.getValue().getValues<APInt>()) {
    double Number = Bits.roundToDouble(/*isSigned=*/Bits.getBitWidth() > 8);
    Range = {std::min(Range.Least, Number), std::max(Range.Most, Number)};
  }
  return Range;
}

/// The range of an op on two integers, as if nothing wrapped.
static std::optional<IntegerRange> combine(Operation *Op, IntegerRange A,
                                           IntegerRange B) {
  if (isa<MaximumOp>(Op))
    return hull({std::max(A.Least, B.Least), std::max(A.Most, B.Most)});
  if (isa<MinimumOp>(Op))
    return hull({std::min(A.Least, B.Least), std::min(A.Most, B.Most)});
  if (isa<ModOp>(Op))
    return B.Least > 0 ? std::optional(hull({0, B.Most - 1})) : std::nullopt;
  // Beyond this a double is inexact.
  constexpr IntegerRange Exact{-0x1p52, 0x1p52};
  if (!Exact.contains(A) || !Exact.contains(B))
    return std::nullopt;
  if (isa<AddOp>(Op))
    return hull({A.Least + B.Least, A.Most + B.Most});
  if (isa<SubOp>(Op))
    return hull({A.Least - B.Most, A.Most - B.Least});
  if (isa<MulOp>(Op))
    return hull({A.Least * B.Least, A.Least * B.Most, A.Most * B.Least,
                 A.Most * B.Most});
  if (isa<FloorDivOp>(Op) && A.Least >= 0 && B.Least > 0)
    return hull({0, std::floor(A.Most / B.Least)});
  return std::nullopt;
}

namespace {

class RangeFinder {
public:
  IntegerRange find(Value Integers);

private:
  std::optional<IntegerRange> infer(Operation *Op);

  /// The ops that may still be looked at.
  int Budget = 64;
};

} // namespace

std::optional<IntegerRange> RangeFinder::infer(Operation *Op) {
  using Result = std::optional<IntegerRange>;
  if (std::optional<double> Number = getConstant(Op->getResult(0)))
    return hull({*Number});
  if (Op->hasTrait<Rearranges>() || isa<CastOp>(Op))
    return elementOf(Op->getOperand(0)).isInteger()
               ? Result(find(Op->getOperand(0)))
               : std::nullopt;
  return llvm::TypeSwitch<Operation *, Result>(Op)
      .Case([](DataOp Data) {
        constexpr int64_t LongestScanned = 4096;
        return countOf(Data.getResult()) <= LongestScanned ? Result(scan(Data))
                                                           : std::nullopt;
      })
      .Case([](IotaOp Iota) { return below(countOf(Iota.getResult())); })
      .Case<ArgmaxOp, ArgsortOp>(
          [](auto Places) { return below(shapeOf(Places.getInput()).back()); })
      .Case([&](SelectOp Select) {
        IntegerRange A = find(Select.getOnTrue()),
                     B = find(Select.getOnFalse());
        return hull({A.Least, A.Most, B.Least, B.Most});
      })
      .Case<AddOp, SubOp, MulOp, MaximumOp, MinimumOp, ModOp, FloorDivOp>(
          [&](auto Binary) {
            IntegerRange Rhs = find(Binary.getRhs());
            return combine(Op, find(Binary.getLhs()), Rhs);
          })
      .Default([](Operation *) { return std::nullopt; });
}

IntegerRange RangeFinder::find(Value Integers) {
  IntegerRange Widest = getRange(elementOf(Integers));
  Operation *Op = Integers.getDefiningOp();
  if (!Op || --Budget < 0)
    return Widest;
  std::optional<IntegerRange> Range = infer(Op);
  return Range && Widest.contains(*Range) ? *Range : Widest;
}

IntegerRange findRange(Value Integers) { return RangeFinder().find(Integers); }

} // namespace ingot::frontend
