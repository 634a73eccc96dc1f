/// \file
/// The part of cuDNN's interface that the runtime uses; see DriverApi.h.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_DNNAPI_H
#define INGOT_RUNTIME_ENGINE_CUDA_DNNAPI_H

#include "runtime/engine/cuda/DriverApi.h"

#include <cstddef>

namespace ingot::runtime::cuda::dnn {

using Handle = struct OpaqueHandle *;
using Tensor = struct OpaqueTensor *;
using Filter = struct OpaqueFilter *;
using Window = struct OpaqueWindow *;

enum class Status : unsigned { Success = 0, DeviceAllocationFailed = 4004 };
enum class Element : unsigned { F32 = 0, F16 = 2, BF16 = 9 };
enum class Format : unsigned { ChannelsLast = 1 };
enum class Mode : unsigned { CrossCorrelation = 1 };
enum class Math : unsigned {
  Default = 0,     ///< As the next, but only where the library prefers it.
  TensorCores = 1, ///< F32 may be rounded to TensorFloat-32, and no further.
  Fma = 3          ///< Nothing is rounded.
};

/// Only those that add plain products in a fixed order. The others are not
/// deterministic, or lose accuracy in Fourier or Winograd transforms.
enum class ForwardAlgorithm : unsigned { Implicit = 0, Precomputed = 1 };
enum class DataAlgorithm : unsigned { Ordered = 1 };
enum class FilterAlgorithm : unsigned { Ordered = 1 };

/// X(our name, the name in cudnn.h, the exported symbol, the type).
// clang-format off
#define INGOT_CUDA_DNN_FUNCTIONS(X) \
  X(Create, cudnnCreate, "cudnnCreate", dnn::Status(dnn::Handle *)) \
  X(Destroy, cudnnDestroy, "cudnnDestroy", dnn::Status(dnn::Handle)) \
  X(SetStream, cudnnSetStream, "cudnnSetStream", dnn::Status(dnn::Handle, Stream)) \
  X(GetErrorString, cudnnGetErrorString, "cudnnGetErrorString", const char *(dnn::Status)) \
  X(TensorCreate, cudnnCreateTensorDescriptor, "cudnnCreateTensorDescriptor", dnn::Status(dnn::Tensor *)) \
  X(TensorDestroy, cudnnDestroyTensorDescriptor, "cudnnDestroyTensorDescriptor", dnn::Status(dnn::Tensor)) \
  X(TensorSet, cudnnSetTensor4dDescriptor, "cudnnSetTensor4dDescriptor", dnn::Status(dnn::Tensor, dnn::Format, dnn::Element, int, int, int, int)) \
  X(FilterCreate, cudnnCreateFilterDescriptor, "cudnnCreateFilterDescriptor", dnn::Status(dnn::Filter *)) \
  X(FilterDestroy, cudnnDestroyFilterDescriptor, "cudnnDestroyFilterDescriptor", dnn::Status(dnn::Filter)) \
  X(FilterSet, cudnnSetFilter4dDescriptor, "cudnnSetFilter4dDescriptor", dnn::Status(dnn::Filter, dnn::Element, dnn::Format, int, int, int, int)) \
  X(WindowCreate, cudnnCreateConvolutionDescriptor, "cudnnCreateConvolutionDescriptor", dnn::Status(dnn::Window *)) \
  X(WindowDestroy, cudnnDestroyConvolutionDescriptor, "cudnnDestroyConvolutionDescriptor", dnn::Status(dnn::Window)) \
  X(WindowSet, cudnnSetConvolution2dDescriptor, "cudnnSetConvolution2dDescriptor", dnn::Status(dnn::Window, int, int, int, int, int, int, dnn::Mode, dnn::Element)) \
  X(WindowSetGroups, cudnnSetConvolutionGroupCount, "cudnnSetConvolutionGroupCount", dnn::Status(dnn::Window, int)) \
  X(WindowSetMath, cudnnSetConvolutionMathType, "cudnnSetConvolutionMathType", dnn::Status(dnn::Window, dnn::Math)) \
  X(ForwardWorkspace, cudnnGetConvolutionForwardWorkspaceSize, "cudnnGetConvolutionForwardWorkspaceSize", dnn::Status(dnn::Handle, dnn::Tensor, dnn::Filter, dnn::Window, dnn::Tensor, dnn::ForwardAlgorithm, size_t *)) \
  X(DataWorkspace, cudnnGetConvolutionBackwardDataWorkspaceSize, "cudnnGetConvolutionBackwardDataWorkspaceSize", dnn::Status(dnn::Handle, dnn::Filter, dnn::Tensor, dnn::Window, dnn::Tensor, dnn::DataAlgorithm, size_t *)) \
  X(FilterWorkspace, cudnnGetConvolutionBackwardFilterWorkspaceSize, "cudnnGetConvolutionBackwardFilterWorkspaceSize", dnn::Status(dnn::Handle, dnn::Tensor, dnn::Tensor, dnn::Window, dnn::Filter, dnn::FilterAlgorithm, size_t *)) \
  X(Forward, cudnnConvolutionForward, "cudnnConvolutionForward", dnn::Status(dnn::Handle, const void *, dnn::Tensor, const void *, dnn::Filter, const void *, dnn::Window, dnn::ForwardAlgorithm, void *, size_t, const void *, dnn::Tensor, void *)) \
  X(BackwardData, cudnnConvolutionBackwardData, "cudnnConvolutionBackwardData", dnn::Status(dnn::Handle, const void *, dnn::Filter, const void *, dnn::Tensor, const void *, dnn::Window, dnn::DataAlgorithm, void *, size_t, const void *, dnn::Tensor, void *)) \
  X(BackwardFilter, cudnnConvolutionBackwardFilter, "cudnnConvolutionBackwardFilter", dnn::Status(dnn::Handle, const void *, dnn::Tensor, const void *, dnn::Tensor, const void *, dnn::Window, dnn::FilterAlgorithm, void *, size_t, const void *, dnn::Filter, void *))
// clang-format on

} // namespace ingot::runtime::cuda::dnn

#endif // INGOT_RUNTIME_ENGINE_CUDA_DNNAPI_H
