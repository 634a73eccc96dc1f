/// \file
/// How the libraries above the driver learn which device a call is for.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_CONTEXT_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_CONTEXT_H

#include "test/simulator/libraries/common/Refusal.h"

#include <cuda.h>

namespace ingot::sim {

/// Refuses the call with \p Missing if this thread has no context.
template <typename Status>
CUcontext currentContext(Status Missing) {
  CUcontext Context = nullptr;
  if (cuCtxGetCurrent(&Context) != CUDA_SUCCESS || !Context)
    refuse(Missing, "this thread has no current context");
  return Context;
}

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_CONTEXT_H
