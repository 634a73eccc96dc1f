/// \file
/// The state behind cuBLASLt's entry points.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_BLAS_LIBRARY_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_BLAS_LIBRARY_H

#include "test/simulator/libraries/blas/Algorithm.h"
#include "test/simulator/libraries/common/Handles.h"
#include "test/simulator/libraries/common/Mirror.h"

#include <mutex>
#include <vector>

namespace ingot::sim {

template <typename Handle, typename Object>
using BlasHandles = Handles<Handle, Object, CUBLAS_STATUS_INVALID_VALUE>;

template <typename Handle, typename Contents>
using Descriptors = BlasHandles<Handle, Descriptor<Handle, Contents>>;

/// What a cublasLtHandle_t stands for.
struct Instance {
  CUcontext Context;
  Algorithms Offered;
};

struct Library {
  /// Never destroyed, since programs call the library as they exit.
  static Library &get() {
    static auto *const State = new Library;
    return *State;
  }

  std::mutex Lock;
  BlasHandles<cublasLtHandle_t, Instance> Instances{"cuBLASLt handle"};
  Descriptors<cublasLtMatmulDesc_t, Operation> Operations{"descriptor"};
  Descriptors<cublasLtMatrixLayout_t, Layout> Layouts{"layout"};
  Descriptors<cublasLtMatmulPreference_t, Preference> Preferences{"preference"};
  /// All that the heuristic has returned.
  std::vector<Algorithm> Chosen;
};

/// Runs the body of the entry point \p Name. Calls take turns.
template <typename Body>
cublasStatus_t blasCall(const char *Name, Body Run) {
  Library &L = Library::get();
  std::scoped_lock Guard(L.Lock);
  return statusOf<cublasStatus_t>(Name, [&] { Run(L); }, stopAtFinding);
}

template <typename T>
void checkNotNull(const T *Pointer, const char *Name) {
  if (!Pointer)
    refuse(CUBLAS_STATUS_INVALID_VALUE, Name, " is null");
}

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_BLAS_LIBRARY_H
