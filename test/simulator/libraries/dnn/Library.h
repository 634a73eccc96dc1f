/// \file
/// The state behind cuDNN's entry points.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_DNN_LIBRARY_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_DNN_LIBRARY_H

#include "test/simulator/libraries/common/Handles.h"
#include "test/simulator/libraries/common/Mirror.h"
#include "test/simulator/libraries/dnn/Problem.h"

#include <mutex>

namespace ingot::sim::dnn {

template <typename Handle, typename Contents>
using Descriptors =
    Handles<Handle, Descriptor<Handle, Contents>, CUDNN_STATUS_BAD_PARAM>;

/// What a cudnnHandle_t stands for.
struct Instance {
  CUcontext Context;
  Settings Machine;
  CUstream Stream = nullptr;
};

struct Library {
  /// Never destroyed, since programs call the library as they exit.
  static Library &get() {
    static auto *const State = new Library;
    return *State;
  }

  std::mutex Lock;
  Handles<cudnnHandle_t, Instance, CUDNN_STATUS_BAD_PARAM> Instances{
      "cuDNN handle"};
  Descriptors<cudnnTensorDescriptor_t, Tensor> Tensors{"tensor descriptor"};
  Descriptors<cudnnFilterDescriptor_t, Tensor> Filters{"filter descriptor"};
  Descriptors<cudnnConvolutionDescriptor_t, Window> Windows{
      "convolution descriptor"};
};

inline const Mirror<CUDNN_STATUS_NOT_INITIALIZED> &realLibrary() {
  static const Mirror<CUDNN_STATUS_NOT_INITIALIZED> Real(INGOT_REAL_CUDNN);
  return Real;
}

/// Runs the body of the entry point \p Name. Calls take turns.
template <typename Body>
cudnnStatus_t dnnCall(const char *Name, Body Run) {
  Library &L = Library::get();
  std::scoped_lock Guard(L.Lock);
  return statusOf<cudnnStatus_t>(Name, [&] { Run(L); }, stopAtFinding);
}

template <typename T>
T &pointee(T *Pointer, const char *Name) {
  if (!Pointer)
    refuse(CUDNN_STATUS_BAD_PARAM_NULL_POINTER, Name, " is null");
  return *Pointer;
}

} // namespace ingot::sim::dnn

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_DNN_LIBRARY_H
