/// \file
/// Moves, logic, shifts and bit fields.

#include "test/simulator/ptx/Statement.h"

#include <algorithm>

namespace ingot::ptx {
namespace {

template <typename T>
constexpr uint32_t Width = 8 * sizeof(T);

// Whoever reads a register ignores the bits above its type, so these serve
// every width, and predicates too.
uint64_t copy(uint64_t A) { return A; }
uint64_t bitNot(uint64_t A) { return ~A; }
uint64_t bitAnd(uint64_t A, uint64_t B) { return A & B; }
uint64_t bitOr(uint64_t A, uint64_t B) { return A | B; }
uint64_t bitXor(uint64_t A, uint64_t B) { return A ^ B; }
uint64_t select(uint64_t A, uint64_t B, bool First) { return First ? A : B; }
uint64_t shiftLeft(uint64_t A, uint32_t By) { return By < 64 ? A << By : 0; }

uint64_t lowBits(uint32_t Count) { return shiftLeft(1, Count) - 1; }

template <typename T>
T shiftRight(T A, uint32_t By) {
  if (By < Width<T>)
    return A >> By;
  return std::is_signed_v<T> ? A >> (Width<T> - 1) : 0;
}

template <bool Left, bool Clamps>
uint32_t funnelShift(uint32_t Low, uint32_t High, uint32_t By) {
  By = Clamps ? std::min(By, 32U) : By % 32;
  uint64_t Both = uint64_t(High) << 32 | Low;
  return Left ? Both << By >> 32 : Both >> By;
}

template <typename T>
T extractField(T A, uint8_t Start, uint8_t Length) {
  uint64_t Mask = lowBits(Length), Field = shiftRight(A, Start) & Mask;
  bool Negative = std::is_signed_v<T> && Length > 0 &&
                  (shiftRight(A, Start + Length - 1) & 1);
  return Negative ? Field | ~Mask : Field;
}

uint64_t insertField(uint64_t Field, uint64_t Into, uint8_t Start,
                     uint8_t Length) {
  uint64_t Mask = shiftLeft(lowBits(Length), Start);
  return (Into & ~Mask) | (shiftLeft(Field, Start) & Mask);
}

uint32_t permuteBytes(uint32_t Low, uint32_t High, uint32_t Selectors) {
  uint64_t Both = uint64_t(High) << 32 | Low;
  uint32_t Result = 0;
  for (unsigned N = 0; N < 4; ++N, Selectors >>= 4) {
    uint32_t Byte = (Both >> (8 * (Selectors & 7))) & 0xFF;
    if (Selectors & 8)
      Byte = Byte & 0x80 ? 0xFF : 0;
    Result |= Byte << (8 * N);
  }
  return Result;
}

template <typename T>
uint32_t leadingZeros(T A) {
  return std::countl_zero(A);
}
template <typename T>
uint32_t population(T A) {
  return std::popcount(A);
}

template <typename T>
T reverseBits(T A) {
  T Result = 0;
  for (uint32_t N = 0; N < Width<T>; ++N, A >>= 1)
    Result = Result << 1 | (A & 1);
  return Result;
}

template <unsigned Count>
const Instruction *pack(const Instruction *I, uint64_t *R, Thread &) {
  uint64_t Whole = 0;
  for (unsigned N = 0; N < Count; ++N)
    Whole |= (R[I->Op[N + 1]] & lowBits(I->Variant)) << (N * I->Variant);
  R[I->Op[0]] = Whole;
  return I + 1;
}

template <unsigned Count>
const Instruction *unpack(const Instruction *I, uint64_t *R, Thread &) {
  uint64_t Whole = R[I->Op[0]];
  for (unsigned N = 0; N < Count; ++N)
    R[I->Op[N + 1]] = Whole >> (N * I->Variant);
  return I + 1;
}

Handler decodeMove(Statement &S) {
  Type Ty = S.takeType();
  S.expectOperands(2);
  bool Packs = S.Operands[1].Kind == Operand::Form::Vector;
  if (!Packs && S.Operands[0].Kind != Operand::Form::Vector) {
    S.bind(Ty, {Ty});
    return apply<copy>;
  }
  const std::vector<Operand> &Parts = S.Operands[Packs].Elements;
  S.require(Ty.Kind == Type::Class::Untyped &&
            (Parts.size() == 2 || Parts.size() == 4));
  Type Part{Type::Class::Untyped, uint8_t(Ty.Bits / Parts.size())};
  S.Result.Variant = Part.Bits;
  S.Result.Op[0] =
      Packs ? S.destination(S.Operands[0], Ty) : S.source(S.Operands[1], Ty);
  for (size_t N = 0; N < Parts.size(); ++N)
    S.Result.Op[N + 1] =
        Packs ? S.source(Parts[N], Part) : S.destination(Parts[N], Part);
  if (Parts.size() == 2)
    return Packs ? pack<2> : unpack<2>;
  return Packs ? pack<4> : unpack<4>;
}

Type takeUntyped(Statement &S, unsigned LeastBits) {
  Type Ty = S.takeType();
  S.require(Ty.Kind == Type::Class::Untyped && Ty.Bits >= LeastBits);
  return Ty;
}

Handler decodeLogic(Statement &S) {
  Type Ty = S.take("pred") ? Pred : takeUntyped(S, 16);
  if (S.is("not")) {
    S.bind(Ty, {Ty});
    return apply<bitNot>;
  }
  S.bind(Ty, {Ty, Ty});
  return S.is("and")  ? apply<bitAnd>
         : S.is("or") ? apply<bitOr>
                      : apply<bitXor>;
}

Handler decodeShift(Statement &S) {
  Type Ty = S.is("shl") ? takeUntyped(S, 16) : S.takeType();
  S.bind(Ty, {Ty, B32});
  if (S.is("shl"))
    return apply<shiftLeft>;
  return S.forInteger(
      Ty, []<typename T>(T) -> Handler { return apply<shiftRight<T>>; });
}

Handler decodeOnTwoWords(Statement &S) {
  S.require(S.takeType() == B32);
  S.bind(B32, {B32, B32, B32});
  if (S.is("prmt"))
    return apply<permuteBytes>;
  bool Left = S.requireOneOf({"r", "l"});
  if (S.requireOneOf({"wrap", "clamp"}))
    return Left ? apply<funnelShift<true, true>>
                : apply<funnelShift<false, true>>;
  return Left ? apply<funnelShift<true, false>>
              : apply<funnelShift<false, false>>;
}

Handler decodeField(Statement &S) {
  if (S.is("bfi")) {
    Type Ty = takeUntyped(S, 32);
    S.bind(Ty, {Ty, Ty, B32, B32});
    return apply<insertField>;
  }
  Type Ty = S.takeType();
  S.require(Ty.isNumericInteger() && Ty.Bits >= 32);
  S.bind(Ty, {Ty, B32, B32});
  return S.forInteger(
      Ty, []<typename T>(T) -> Handler { return apply<extractField<T>>; });
}

Handler decodeOnWholeWord(Statement &S) {
  Type Ty = takeUntyped(S, 32);
  S.bind(S.is("brev") ? Ty : B32, {Ty});
  auto Choose = [&]<typename T>(T) -> Handler {
    return S.is("brev")  ? apply<reverseBits<T>>
           : S.is("clz") ? apply<leadingZeros<T>>
                         : apply<population<T>>;
  };
  return Ty.Bits == 32 ? Choose(uint32_t()) : Choose(uint64_t());
}

} // namespace

Handler decodeBitwise(Statement &S) {
  if (S.is("mov"))
    return decodeMove(S);
  if (S.is("and") || S.is("or") || S.is("xor") || S.is("not"))
    return decodeLogic(S);
  if (S.is("shl") || S.is("shr"))
    return decodeShift(S);
  if (S.is("shf") || S.is("prmt"))
    return decodeOnTwoWords(S);
  if (S.is("bfe") || S.is("bfi"))
    return decodeField(S);
  if (S.is("brev") || S.is("clz") || S.is("popc"))
    return decodeOnWholeWord(S);
  if (!S.is("selp"))
    return nullptr;
  Type Ty = S.takeType();
  S.bind(Ty, {Ty, Ty, Pred});
  return apply<select>;
}

} // namespace ingot::ptx
