/// \file
/// The setp and testp instructions.

#include "test/simulator/ptx/Numbers.h"

namespace ingot::ptx {
namespace {

/// A comparison is the set of outcomes for which it holds, kept in Variant.
enum Outcome : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

template <typename T>
bool holds(const Instruction *I, T A, T B) {
  unsigned Seen = (A < B) * Less | (A == B) * Equal | (A > B) * Greater;
  if constexpr (std::is_floating_point_v<T>)
    Seen |= std::isunordered(A, B) * Unordered;
  return (Seen & I->Variant) != 0;
}

/// The slots are the result, its negation, and the two sources.
template <typename T, bool Flush = false>
const Instruction *compare(const Instruction *I, uint64_t *R, Thread &) {
  bool Holds = holds(I, flushIf(Flush, fromBits<T>(R[I->Op[2]])),
                     flushIf(Flush, fromBits<T>(R[I->Op[3]])));
  R[I->Op[0]] = Holds;
  R[I->Op[1]] = !Holds;
  return I + 1;
}

/// For packed floats, the second result is that of the upper halves.
template <int FractionBits, bool Packed>
const Instruction *compareShort(const Instruction *I, uint64_t *R, Thread &) {
  ShortFormat Format{FractionBits};
  auto HoldsAt = [&](unsigned Shift) {
    return holds(I, Format.widen(R[I->Op[2]] >> Shift, I->Flush),
                 Format.widen(R[I->Op[3]] >> Shift, I->Flush));
  };
  R[I->Op[0]] = HoldsAt(0);
  R[I->Op[1]] = Packed ? HoldsAt(16) : !HoldsAt(0);
  return I + 1;
}

uint8_t takeOutcomes(Statement &S, Type Ty) {
  // Each list is in the order of the outcomes' bits.
  if (Ty.isFloat())
    return 1 + S.requireOneOf({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan",
                               "ltu", "equ", "leu", "gtu", "neu", "geu"});
  if (Ty.Kind == Type::Class::Untyped)
    return S.requireOneOf({"ne", "eq"}) ? Equal : Less | Greater;
  if (!Ty.isSigned())
    if (auto Taken = S.takeOneOf({"lo", "eq", "ls", "hi", "ne", "hs"}))
      return 1 + *Taken;
  return 1 + S.requireOneOf({"lt", "eq", "le", "gt", "ne", "ge"});
}

Handler decodeSet(Statement &S) {
  Type Ty = S.takeType();
  S.Result.Variant = takeOutcomes(S, Ty);
  S.expectOperands(3);
  S.bindResultPair(Pred);
  S.Result.Op[2] = S.source(S.Operands[1], Ty);
  S.Result.Op[3] = S.source(S.Operands[2], Ty);
  if (!Ty.isFloat())
    return S.forInteger(Ty,
                        []<typename T>(T) -> Handler { return compare<T>; });
  if (Ty == F64)
    return compare<double>;
  if (Ty.Kind == Type::Class::BFloat)
    return Ty.Packed ? compareShort<7, true> : compareShort<7, false>;
  S.Result.Flush = S.take("ftz");
  if (Ty == F32)
    return S.Result.Flush ? compare<float, true> : compare<float>;
  return Ty.Packed ? compareShort<10, true> : compareShort<10, false>;
}

/// Variant is the position of the property in decodeTest's list.
template <typename T>
const Instruction *test(const Instruction *I, uint64_t *R, Thread &) {
  T A = fromBits<T>(R[I->Op[1]]);
  // PTX counts zero as normal.
  std::array Properties = {std::isfinite(A),
                           std::isinf(A),
                           !std::isnan(A),
                           std::isnan(A),
                           std::isnormal(A) || A == 0,
                           std::fpclassify(A) == FP_SUBNORMAL};
  R[I->Op[0]] = Properties[I->Variant];
  return I + 1;
}

Handler decodeTest(Statement &S) {
  S.Result.Variant = S.requireOneOf(
      {"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  Type Ty = S.takeType();
  S.require(Ty == F32 || Ty == F64);
  S.bind(Pred, {Ty});
  return Ty == F32 ? test<float> : test<double>;
}

} // namespace

Handler decodeComparison(Statement &S) {
  return S.is("setp") ? decodeSet(S) : S.is("testp") ? decodeTest(S) : nullptr;
}

} // namespace ingot::ptx
