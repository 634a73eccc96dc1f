/// \file
/// Compiles only if the runtime's declarations agree with the toolkit's.

#include "test/runtime/CudaApiCheck.h"

#include "runtime/engine/cuda/BlasApi.h"
#include "runtime/engine/cuda/DriverApi.h"

#include <cublasLt.h>
#include <cuda.h>

#include <cstddef>
#include <type_traits>

// The header's name stands for a second version, which drivers before 12.8
// lack.
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
// NOLINTNEXTLINE(readability-identifier-naming): the driver's name.
extern "C" decltype(cuEventElapsedTime_v2) cuEventElapsedTime;
#endif

namespace ingot::runtime {

using namespace cuda;

static_assert(std::is_same_v<Address, CUdeviceptr>);
SAME_TYPE(Context, CUcontext);
SAME_TYPE(Module, CUmodule);
SAME_TYPE(Function, CUfunction);
SAME_TYPE(Stream, CUstream);
SAME_TYPE(Event, CUevent);
SAME_TYPE(Graph, CUgraph);
SAME_TYPE(GraphExec, CUgraphExec);
SAME_TYPE(Uuid, CUuuid);
SAME_TYPE(Result, CUresult);
SAME_TYPE(DeviceAttribute, CUdevice_attribute);
SAME_TYPE(FunctionAttribute, CUfunction_attribute);
SAME_TYPE(CaptureMode, CUstreamCaptureMode);
SAME_TYPE(BlasHandle, cublasLtHandle_t);
SAME_TYPE(Matmul, cublasLtMatmulDesc_t);
SAME_TYPE(Layout, cublasLtMatrixLayout_t);
SAME_TYPE(Preference, cublasLtMatmulPreference_t);
SAME_TYPE(Status, cublasStatus_t);
SAME_TYPE(ValueType, cudaDataType_t);
SAME_TYPE(ComputeType, cublasComputeType_t);
SAME_TYPE(Operation, cublasOperation_t);
SAME_TYPE(Epilogue, cublasLtEpilogue_t);
SAME_TYPE(MatmulAttribute, cublasLtMatmulDescAttributes_t);
SAME_TYPE(LayoutAttribute, cublasLtMatrixLayoutAttribute_t);
SAME_TYPE(PreferenceAttribute, cublasLtMatmulPreferenceAttributes_t);
SAME_TYPE(Algorithm, cublasLtMatmulAlgo_t);
SAME_TYPE(Heuristic, cublasLtMatmulHeuristicResult_t);

#define SAME_FIELD(Our, Their)                                                 \
  static_assert(offsetof(Heuristic, Our) ==                                    \
                    offsetof(TheirsOf<Heuristic>, Their) &&                    \
                std::is_same_v<TheirsOf<decltype(Heuristic::Our)>,             \
                               decltype(TheirsOf<Heuristic>::Their)>)

SAME_FIELD(Choice, algo);
SAME_FIELD(WorkspaceBytes, workspaceSize);
SAME_FIELD(State, state);
SAME_FIELD(Waves, wavesCount);

static_assert(same(Result::Success, CUDA_SUCCESS));
static_assert(same(Result::OutOfMemory, CUDA_ERROR_OUT_OF_MEMORY));
static_assert(same(Result::StubLibrary, CUDA_ERROR_STUB_LIBRARY));
static_assert(same(Result::NoDevice, CUDA_ERROR_NO_DEVICE));
static_assert(same(Result::UnsupportedPtxVersion,
                   CUDA_ERROR_UNSUPPORTED_PTX_VERSION));
static_assert(same(Result::SystemDriverMismatch,
                   CUDA_ERROR_SYSTEM_DRIVER_MISMATCH));
static_assert(same(FunctionAttribute::MaxDynamicShared,
                   CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES));
static_assert(same(DeviceAttribute::ChipMajor,
                   CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
static_assert(same(DeviceAttribute::ChipMinor,
                   CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
static_assert(same(CaptureMode::ThreadLocal,
                   CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
static_assert(same(StreamNonBlocking, CU_STREAM_NON_BLOCKING));
static_assert(same(EventDisableTiming, CU_EVENT_DISABLE_TIMING));
static_assert(same(EventRecordExternal, CU_EVENT_RECORD_EXTERNAL));

static_assert(same(Status::Success, CUBLAS_STATUS_SUCCESS));
static_assert(same(Status::AllocFailed, CUBLAS_STATUS_ALLOC_FAILED));
static_assert(same(Status::InvalidValue, CUBLAS_STATUS_INVALID_VALUE));
static_assert(same(Status::ArchMismatch, CUBLAS_STATUS_ARCH_MISMATCH));
static_assert(same(Status::NotSupported, CUBLAS_STATUS_NOT_SUPPORTED));
static_assert(same(ValueType::F32, CUDA_R_32F));
static_assert(same(ValueType::F16, CUDA_R_16F));
static_assert(same(ValueType::BF16, CUDA_R_16BF));
static_assert(same(ComputeType::F32, CUBLAS_COMPUTE_32F));
static_assert(same(ComputeType::FastTF32, CUBLAS_COMPUTE_32F_FAST_TF32));
static_assert(same(Operation::Plain, CUBLAS_OP_N));
static_assert(same(Operation::Transpose, CUBLAS_OP_T));
static_assert(same(Epilogue::None, CUBLASLT_EPILOGUE_DEFAULT));
static_assert(same(Epilogue::Relu, CUBLASLT_EPILOGUE_RELU));
static_assert(same(Epilogue::Bias, CUBLASLT_EPILOGUE_BIAS));
static_assert(same(Epilogue::ReluBias, CUBLASLT_EPILOGUE_RELU_BIAS));
static_assert(same(Epilogue::Gelu, CUBLASLT_EPILOGUE_GELU));
static_assert(same(Epilogue::GeluBias, CUBLASLT_EPILOGUE_GELU_BIAS));
static_assert(same(Epilogue::GeluAux, CUBLASLT_EPILOGUE_GELU_AUX));
static_assert(same(Epilogue::GeluAuxBias, CUBLASLT_EPILOGUE_GELU_AUX_BIAS));
static_assert(same(Epilogue::GeluGrad, CUBLASLT_EPILOGUE_DGELU));
static_assert(same(Epilogue::SumA, CUBLASLT_EPILOGUE_BGRADA));
static_assert(same(Epilogue::SumB, CUBLASLT_EPILOGUE_BGRADB));
static_assert(same(MatmulAttribute::TransposeA, CUBLASLT_MATMUL_DESC_TRANSA));
static_assert(same(MatmulAttribute::TransposeB, CUBLASLT_MATMUL_DESC_TRANSB));
static_assert(same(MatmulAttribute::Epilogue, CUBLASLT_MATMUL_DESC_EPILOGUE));
static_assert(same(MatmulAttribute::BiasPointer,
                   CUBLASLT_MATMUL_DESC_BIAS_POINTER));
static_assert(same(MatmulAttribute::AuxPointer,
                   CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER));
static_assert(same(MatmulAttribute::AuxLeading,
                   CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD));
static_assert(same(MatmulAttribute::AuxBatchStride,
                   CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE));
static_assert(same(LayoutAttribute::BatchCount,
                   CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT));
static_assert(same(LayoutAttribute::BatchStride,
                   CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET));
static_assert(same(PreferenceAttribute::MaxWorkspaceBytes,
                   CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES));
static_assert(same(PreferenceAttribute::ReductionSchemeMask,
                   CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK));
static_assert(same(PreferenceAttribute::AlignmentA,
                   CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES));
static_assert(same(PreferenceAttribute::AlignmentB,
                   CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES));
static_assert(same(PreferenceAttribute::AlignmentC,
                   CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES));
static_assert(same(PreferenceAttribute::AlignmentD,
                   CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES));
static_assert(same(ReduceInComputeType,
                   CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE));

INGOT_CUDA_DRIVER_FUNCTIONS(SAME_FUNCTION)
INGOT_CUDA_BLAS_FUNCTIONS(SAME_FUNCTION)

} // namespace ingot::runtime
