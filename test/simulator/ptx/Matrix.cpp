/// \file
/// mma.sync.m16n8k16 and ldmatrix.
///
/// The layouts are those that CUTLASS states, as shapes and strides, in
/// cute/atom/mma_traits_sm80.hpp and cute/atom/copy_traits_sm75.hpp. The
/// compiler follows the PTX manual's rows and columns, and shares none of this.

#include "test/simulator/ptx/Matrix.h"

#include "test/simulator/ptx/Memory.h"
#include "test/simulator/ptx/Numbers.h"

namespace ingot::ptx {
namespace {

using Warp = std::span<Thread, WarpSize>;

enum MatrixVariant : uint8_t { OfHalves, OfBFloats, Loads, LoadsTransposed };

/// Takes a lane and the number of one of its elements to a place in a matrix.
struct Layout {
  /// For the lane modulo 4, the lane divided by 4, and each bit of the number.
  unsigned LaneLow, LaneHigh;
  std::array<unsigned, 3> Bits;

  constexpr unsigned place(unsigned Lane, unsigned Element) const {
    return Lane % 4 * LaneLow + Lane / 4 * LaneHigh + (Element & 1) * Bits[0] +
           (Element >> 1 & 1) * Bits[1] + (Element >> 2) * Bits[2];
  }
};

constexpr unsigned M = 16, N = 8, K = 16;
/// The places are m + M * k, n + N * k and m + M * n.
constexpr Layout OfA{32, 1, {16, 8, 128}}, OfB{16, 1, {8, 64, 0}},
    OfC{32, 1, {16, 8, 0}};
/// The places count 16-bit elements through the rows that the lanes name.
constexpr Layout Straight{2, 8, {1, 64, 128}}, Transposed{16, 1, {8, 64, 128}};

/// The register with the number \p Member in the instruction's \p List.
uint64_t &member(const Thread &T, size_t List, unsigned Member) {
  std::vector<uint64_t> &R = T.Storage->Registers;
  return R[R[T.At->Op[List] + Member]];
}

unsigned swapIf(bool Swaps, unsigned Element) {
  return Swaps && Element < 2 ? Element ^ 1 : Element;
}

/// The lists are d, a, b and c. A chip rounds such sums in its own way.
void multiply(Warp Lanes, Permuted Fragment) {
  bool Brain = Lanes[0].At->Variant == OfBFloats;
  auto Read = [&](const Thread &T, size_t List, unsigned Element) -> double {
    uint16_t Bits = member(T, List, Element / 2) >> (Element % 2 * 16);
    return Brain ? fromBits<float>(uint32_t(Bits) << 16)
                 : ShortFormat::of(F16).widen(Bits, false);
  };
  std::array<double, size_t(M) * K> A;
  std::array<double, size_t(N) * K> B;
  std::array<double, size_t(M) * N> Sums;
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane) {
    const Thread &T = Lanes[Lane];
    for (unsigned I = 0; I < 8; ++I)
      A[OfA.place(Lane, swapIf(Fragment == Permuted::A, I))] = Read(T, 1, I);
    for (unsigned I = 0; I < 4; ++I) {
      B[OfB.place(Lane, swapIf(Fragment == Permuted::B, I))] = Read(T, 2, I);
      Sums[OfC.place(Lane, swapIf(Fragment == Permuted::C, I))] =
          fromBits<float>(member(T, 3, I));
    }
  }
  for (unsigned Step = 0; Step < K; ++Step)
    for (unsigned Column = 0; Column < N; ++Column)
      for (unsigned Row = 0; Row < M; ++Row)
        Sums[Row + M * Column] += A[Row + M * Step] * B[Column + N * Step];
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
    for (unsigned I = 0; I < 4; ++I)
      member(Lanes[Lane], 0, I) = resultBits(
          float(Sums[OfC.place(Lane, swapIf(Fragment == Permuted::C, I))]));
}

/// An ldmatrix holds its list, its address and its number of matrices.
constexpr size_t AddressSlot = 1, CountSlot = 2;

void shareRows(Warp Lanes, Permuted Fragment) {
  const Instruction &I = *Lanes[0].At;
  const Layout &Spread = I.Variant == Loads ? Straight : Transposed;
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane) {
    auto Take = [&](unsigned Element) -> uint32_t {
      unsigned Place =
          Spread.place(Lane, swapIf(Fragment == Permuted::Loaded, Element));
      return Lanes[Place / 8].Storage->MatrixRow[Place % 8];
    };
    for (unsigned Matrix = 0; Matrix < I.Op[CountSlot]; ++Matrix)
      member(Lanes[Lane], 0, Matrix) =
          Take(2 * Matrix + 1) << 16 | Take(2 * Matrix);
  }
}

const Instruction *joinWarp(const Instruction *I, uint64_t *, Thread &T) {
  T.State = Thread::Status::AtMatrix;
  T.At = I;
  return nullptr;
}

/// Each matrix takes its eight rows from the addresses of eight lanes.
const Instruction *readRow(const Instruction *I, uint64_t *R, Thread &T) {
  uint64_t Address = R[I->Op[AddressSlot]] + I->Offset;
  if (T.Index % WarpSize / 8 < I->Op[CountSlot])
    T.Spaces->transfer({Space::Shared,
                        I->ShortAddress ? uint32_t(Address) : Address,
                        sizeof(Frame::MatrixRow), false, false},
                       T, T.Storage->MatrixRow.data());
  return joinWarp(I, R, T);
}

Handler decodeProduct(Statement &S) {
  for (const char *Modifier : {"m16n8k16", "row", "col"})
    S.requireOneOf({Modifier});
  Type D = S.takeType(), A = S.takeType(), B = S.takeType(), C = S.takeType();
  S.require(D == F32 && C == F32 && A == B && A.isFloat() && A.Bits == 16);
  S.Result.Variant = A == F16 ? OfHalves : OfBFloats;
  S.expectOperands(4);
  S.bindList(0, 4, /*Written=*/true);
  S.bindList(1, 4, /*Written=*/false);
  S.bindList(2, 2, /*Written=*/false);
  S.bindList(3, 4, /*Written=*/false);
  return joinWarp;
}

Handler decodeLoad(Statement &S) {
  for (const char *Modifier : {"m8n8", "shared", "b16"})
    S.requireOneOf({Modifier});
  S.Result.Op[CountSlot] = 1 << S.requireOneOf({"x1", "x2", "x4"});
  S.Result.Variant = S.take("trans") ? LoadsTransposed : Loads;
  S.expectOperands(2);
  S.bindList(0, S.Result.Op[CountSlot], /*Written=*/true);
  S.Result.Offset = S.bindAddress(S.Operands[1], AddressSlot);
  return readRow;
}

} // namespace

Handler decodeMatrix(Statement &S) {
  if (!S.is("mma") && !S.is("ldmatrix"))
    return nullptr;
  S.requireOneOf({"sync"});
  S.requireOneOf({"aligned"});
  return S.is("mma") ? decodeProduct(S) : decodeLoad(S);
}

void runMatrixInstruction(Warp Lanes, Permuted Fragment) {
  (Lanes[0].At->Variant < Loads ? multiply : shareRows)(Lanes, Fragment);
}

} // namespace ingot::ptx
