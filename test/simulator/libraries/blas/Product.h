/// \file
/// One call of cublasLtMatmul, with its arguments frozen.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_BLAS_PRODUCT_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_BLAS_PRODUCT_H

#include "test/simulator/libraries/blas/Problem.h"
#include "test/simulator/libraries/common/Extension.h"

namespace ingot::sim {

struct Product {
  Problem Shape;
  float Alpha, Beta;
  uint64_t A, B, C, D;
  uint64_t Workspace, WorkspaceBytes;

  /// Throws a Refusal if something that it writes overlaps another operand.
  void checkAliasing() const;

  /// Sums in f32, in order of depth.
  void run(DeviceView &Memory) const;
};

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_BLAS_PRODUCT_H
