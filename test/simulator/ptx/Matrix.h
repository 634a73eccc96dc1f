/// \file
/// The instructions that a whole warp runs on matrices.

#ifndef INGOT_TEST_SIMULATOR_PTX_MATRIX_H
#define INGOT_TEST_SIMULATOR_PTX_MATRIX_H

#include "test/simulator/ptx/Code.h"

namespace ingot::ptx {

/// Finishes the mma or ldmatrix at which all of \p Warp waits.
void runMatrixInstruction(std::span<Thread, WarpSize> Warp, Permuted Fragment);

} // namespace ingot::ptx

#endif // INGOT_TEST_SIMULATOR_PTX_MATRIX_H
