/// \file
/// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel Random Numbers:
/// As Easy as 1, 2, 3".

#include "compiler/codegen/Random.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;

namespace ingot {

using Words = std::array<Reg, 4>;

/// Each word lives in the low half of an i64, so that a whole product is one
/// instruction and no round shuffles halves. High halves hold junk.
static Words philox(Words Counter, Reg Seed) {
  constexpr int Rounds = 10;
  constexpr int64_t Low = 0xFFFFFFFF;
  Reg Key0 = Seed, Key1 = Seed >> 32;
  for (int Round = 0; Round < Rounds; ++Round) {
    Reg First = (Counter[0] & Low) * 0xD2511F53;
    Reg Second = (Counter[2] & Low) * 0xCD9E8D57;
    Counter = {(Second >> 32) ^ Counter[1] ^ Key0, Second,
               (First >> 32) ^ Counter[3] ^ Key1, First};
    Key0 = Key0 + 0x9E3779B9;
    Key1 = Key1 + 0xBB67AE85;
  }
  return Counter;
}

static Reg toUniform(Reg Word) {
  Code &C = Word.code();
  Reg Top = resize(Word, C.getI32Type()) >> 8;
  return C.make<arith::SIToFPOp>(Code::typeOf(C.getF32Type(), Top.width()),
                                 Top) *
         0x1p-24;
}

/// cos(2 pi U) for U in [0, 1). It is the sine of an angle within a quarter
/// turn of 0, where Taylor's series up to the 13th power is exact in f32.
static Reg cosineOfTurn(Reg U) {
  Code &C = U.code();
  Reg Angle = (C.make<math::AbsFOp>(U - 0.5) - 0.25) * (2 * std::numbers::pi);
  Reg Square = Angle * Angle, Series = C.real(1);
  for (int Power = 13; Power > 1; Power -= 2)
    Series = Series * Square * (-1.0 / (Power * (Power - 1))) + 1;
  return Series * Angle;
}

Reg emitRandom(nn::Distribution Kind, Reg Seed, Reg Stream, Reg Draw,
               Reg Position) {
  Code &C = Seed.code();
  Words Bits = philox(
      {Position, Position >> 32, resize(Stream, C.getI64Type()), Draw}, Seed);
  Reg Uniform = toUniform(Bits[0]);
  if (Kind == nn::Distribution::Uniform)
    return Uniform;
  Reg Radius = C.make<math::SqrtOp>(logarithm(C.real(1) - Uniform) * -2.0);
  return Radius * cosineOfTurn(toUniform(Bits[1]));
}

} // namespace ingot
