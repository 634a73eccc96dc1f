/// \file
/// Compiles only if the runtime's declarations agree with cuDNN's, if it is
/// here.

#if __has_include(<cudnn.h>)

#include "runtime/engine/cuda/DnnApi.h"
#include "test/runtime/CudaApiCheck.h"

#include <cudnn.h>

namespace ingot::runtime {

using namespace cuda;
using namespace dnn;

static_assert(CUDNN_MAJOR == 9);
SAME_TYPE(Stream, cudaStream_t);
SAME_TYPE(Handle, cudnnHandle_t);
SAME_TYPE(Tensor, cudnnTensorDescriptor_t);
SAME_TYPE(Filter, cudnnFilterDescriptor_t);
SAME_TYPE(Window, cudnnConvolutionDescriptor_t);
SAME_TYPE(Status, cudnnStatus_t);
SAME_TYPE(Element, cudnnDataType_t);
SAME_TYPE(Format, cudnnTensorFormat_t);
SAME_TYPE(Mode, cudnnConvolutionMode_t);
SAME_TYPE(Math, cudnnMathType_t);
SAME_TYPE(ForwardAlgorithm, cudnnConvolutionFwdAlgo_t);
SAME_TYPE(DataAlgorithm, cudnnConvolutionBwdDataAlgo_t);
SAME_TYPE(FilterAlgorithm, cudnnConvolutionBwdFilterAlgo_t);

static_assert(same(Status::Success, CUDNN_STATUS_SUCCESS));
static_assert(same(Status::DeviceAllocationFailed,
                   CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED));
static_assert(same(Element::F32, CUDNN_DATA_FLOAT));
static_assert(same(Element::F16, CUDNN_DATA_HALF));
static_assert(same(Element::BF16, CUDNN_DATA_BFLOAT16));
static_assert(same(Format::ChannelsLast, CUDNN_TENSOR_NHWC));
static_assert(same(Mode::CrossCorrelation, CUDNN_CROSS_CORRELATION));
static_assert(same(Math::Default, CUDNN_DEFAULT_MATH));
static_assert(same(Math::TensorCores, CUDNN_TENSOR_OP_MATH));
static_assert(same(Math::Fma, CUDNN_FMA_MATH));
static_assert(same(ForwardAlgorithm::Implicit,
                   CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM));
static_assert(same(ForwardAlgorithm::Precomputed,
                   CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM));
static_assert(same(DataAlgorithm::Ordered, CUDNN_CONVOLUTION_BWD_DATA_ALGO_1));
static_assert(same(FilterAlgorithm::Ordered,
                   CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1));

INGOT_CUDA_DNN_FUNCTIONS(SAME_FUNCTION)

} // namespace ingot::runtime

#endif
