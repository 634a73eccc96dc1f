/// \file
/// Integer arithmetic, which wraps around.

#include "test/simulator/ptx/Statement.h"

#include <algorithm>

namespace ingot::ptx {
namespace {

template <typename T>
T add(T A, T B) {
  return uint64_t(A) + uint64_t(B);
}
template <typename T>
T subtract(T A, T B) {
  return uint64_t(A) - uint64_t(B);
}
template <typename T>
T negate(T A) {
  return subtract<T>(0, A);
}
template <typename T>
T magnitude(T A) {
  return A > 0 ? A : negate(A);
}
template <typename T>
T minimum(T A, T B) {
  return std::min(A, B);
}
template <typename T>
T maximum(T A, T B) {
  return std::max(A, B);
}

template <typename T>
bool isMinusOne(T Divisor) {
  if (Divisor == 0)
    throw Violation(Fault::Kind::Trap, "integer division by zero");
  return std::is_signed_v<T> && Divisor == T(-1);
}

template <typename T>
T divide(T A, T B) {
  return isMinusOne(B) ? negate(A) : A / B;
}

template <typename T>
T remainder(T A, T B) {
  return isMinusOne(B) ? 0 : A % B;
}

/// The whole product of narrow integers, and the low half of 64-bit ones.
template <typename T>
uint64_t product(T A, T B) {
  return uint64_t(A) * uint64_t(B);
}

template <typename T>
uint64_t highProduct(T A, T B) {
  return (__uint128_t(A) * __uint128_t(B)) >> (8 * sizeof(T));
}

template <typename T, uint64_t (*Product)(T, T)>
uint64_t multiplyAdd(T A, T B, uint64_t C) {
  return Product(A, B) + C;
}

/// The bits of Instruction::Variant for instructions with a carry.
enum CarryUse : uint8_t { ReadsCarry = 1, WritesCarry = 2 };

/// Adds or subtracts the last source and the carry to or from \p First.
template <typename T, auto First, size_t Last, bool Subtracts = false>
const Instruction *withCarry(const Instruction *I, uint64_t *R, Thread &) {
  using Unsigned = std::make_unsigned_t<T>;
  __uint128_t A = Unsigned(callOnSources(First, I, R));
  __uint128_t B = Unsigned(R[I->Op[Last]]);
  if (I->Variant & ReadsCarry)
    B += R[CarrySlot] & 1;
  __uint128_t Total = Subtracts ? A - B : A + B;
  R[I->Op[0]] = Unsigned(Total);
  if (I->Variant & WritesCarry)
    R[CarrySlot] = (Total >> (8 * sizeof(T))) & 1;
  return I + 1;
}

template <typename T>
T identity(T A) {
  return A;
}

Type takeIntegerType(Statement &S) {
  Type T = S.takeType();
  S.require(T.isNumericInteger() && T.Bits >= 16);
  return T;
}

bool takeCarry(Statement &S, bool Reads) {
  S.Result.Variant =
      (Reads ? ReadsCarry : 0) | (S.take("cc") ? WritesCarry : 0);
  return S.Result.Variant != 0;
}

Handler decodeSum(Statement &S, bool Subtracts) {
  bool Carries = takeCarry(S, S.is("addc") || S.is("subc"));
  Type Ty = takeIntegerType(S);
  S.bind(Ty, {Ty, Ty});
  return S.forInteger(Ty, [&]<typename T>(T) -> Handler {
    if (Carries)
      return Subtracts ? withCarry<T, identity<T>, 2, true>
                       : withCarry<T, identity<T>, 2>;
    return Subtracts ? apply<subtract<T>> : apply<add<T>>;
  });
}

Handler decodeProduct(Statement &S) {
  enum : unsigned { Low, High, Wide };
  unsigned Part = S.requireOneOf({"lo", "hi", "wide"});
  bool Adds = !S.is("mul");
  bool Carries = Adds && takeCarry(S, S.is("madc"));
  Type Ty = takeIntegerType(S), ResultType = Ty;
  if (Part == Wide) {
    S.require(Ty.Bits < 64 && !Carries);
    ResultType.Bits *= 2;
  }
  if (Adds)
    S.bind(ResultType, {Ty, Ty, ResultType});
  else
    S.bind(ResultType, {Ty, Ty});
  return S.forInteger(Ty, [&]<typename T>(T) -> Handler {
    if (Carries)
      return Part == High ? withCarry<T, highProduct<T>, 3>
                          : withCarry<T, product<T>, 3>;
    if (Adds)
      return Part == High ? apply<multiplyAdd<T, highProduct<T>>>
                          : apply<multiplyAdd<T, product<T>>>;
    return Part == High ? apply<highProduct<T>> : apply<product<T>>;
  });
}

Handler decodeUnary(Statement &S) {
  Type Ty = takeIntegerType(S);
  S.require(Ty.isSigned());
  S.bind(Ty, {Ty});
  return S.forInteger(Ty, [&]<typename T>(T) -> Handler {
    return S.is("neg") ? apply<negate<T>> : apply<magnitude<T>>;
  });
}

Handler decodeBinary(Statement &S) {
  Type Ty = takeIntegerType(S);
  S.bind(Ty, {Ty, Ty});
  return S.forInteger(Ty, [&]<typename T>(T) -> Handler {
    return S.is("div")   ? apply<divide<T>>
           : S.is("rem") ? apply<remainder<T>>
           : S.is("min") ? apply<minimum<T>>
                         : apply<maximum<T>>;
  });
}

} // namespace

Handler decodeInteger(Statement &S) {
  if (S.is("add") || S.is("addc"))
    return decodeSum(S, false);
  if (S.is("sub") || S.is("subc"))
    return decodeSum(S, true);
  if (S.is("mul") || S.is("mad") || S.is("madc"))
    return decodeProduct(S);
  if (S.is("neg") || S.is("abs"))
    return decodeUnary(S);
  if (S.is("div") || S.is("rem") || S.is("min") || S.is("max"))
    return decodeBinary(S);
  return nullptr;
}

} // namespace ingot::ptx
