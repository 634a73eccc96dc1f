/// \file
/// The CUDA instructions that the kernel dialect has no op for. A lane is a
/// thread, and a pair is two 16-bit floats in an i32, the first in the low
/// half.

#ifndef INGOT_COMPILER_TARGETS_CUDA_INTRINSICS_H
#define INGOT_COMPILER_TARGETS_CUDA_INTRINSICS_H

#include "compiler/codegen/Code.h"

namespace ingot::cuda {

inline constexpr int64_t WarpLanes = 32;
inline constexpr unsigned GlobalSpace = 1, SharedSpace = 3;

/// Those of the ops that this file makes. Their headers are slow to parse.
void addIntrinsicDialects(mlir::DialectRegistry &Registry);

/// \p X as the lane holds it whose number differs in the bits of \p Distance.
Reg exchange(Reg X, int64_t Distance);
/// Waits for the whole block.
void synchronize(Code &C);

/// Of f32 scalars. These are one instruction each.
Reg fusedMultiplyAdd(Reg A, Reg B, Reg C);
/// Passes over a NaN.
Reg greater(Reg A, Reg B);
/// Of vectors too.
Reg greaterOrNaN(Reg A, Reg B);
/// Within two last places. What is not a normal number becomes 0.
Reg powerOfTwo(Reg X);
Reg reciprocal(Reg X);
Reg reciprocalRoot(Reg X);
/// Within 2^-11 of the result.
Reg hyperbolicTangent(Reg X);
Reg roundToPair(Reg First, Reg Second, mlir::Type Half);

/// As `reciprocal`, with a few more instructions to cover subnormal numbers.
Reg reciprocalOfAny(Reg X);
/// Has the second cache fetch the element at \p Offset of a kernel's \p
/// Pointer.
void prefetch(Reg Pointer, Reg Offset);

/// Adds a 16 by 16 matrix times a 16 by 8 one to \p Sums, with the whole warp.
/// All three are fragments of `mma.m16n8k16`, in the PTX manual's order.
Regs multiplyFragments(const Regs &Lhs, const Regs &Rhs, const Regs &Sums,
                       mlir::Type Half);

/// A place in a block's shared memory, aligned for whatever is done there.
class SharedAddress {
public:
  /// Declares memory of its own for \p Kernel, which \p C is writing.
  static SharedAddress allocate(Code &C, mlir::Operation *Kernel,
                                int64_t Bytes);

  /// A constant is best added last, where it costs no instruction.
  SharedAddress operator+(const RegOrNumber &Bytes) const;

  Reg load(mlir::Type Loaded) const;
  void store(Reg Elements) const;
  /// The same. If \p Elements are just an aligned load, they go past the
  /// registers instead, and arrive only by the lane's next finishCopies().
  void startCopy(Reg Elements) const;
  /// With the whole warp, reads a pair from each of \p Count 8 by 8 matrices,
  /// whose rows are at the addresses of the first 8 * Count lanes.
  Regs loadMatrices(int64_t Count, bool Transposed) const;

private:
  explicit SharedAddress(Reg Pointer) : Pointer(Pointer) {}

  Reg Pointer;
};

void finishCopies(Code &C);

} // namespace ingot::cuda

#endif // INGOT_COMPILER_TARGETS_CUDA_INTRINSICS_H
