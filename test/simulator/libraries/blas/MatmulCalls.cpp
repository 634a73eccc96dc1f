/// \file
/// The entry points that need a device.

#include "test/simulator/libraries/blas/Library.h"
#include "test/simulator/libraries/common/Context.h"

#include <bit>

using namespace ingot::sim;

/// Marks a cublasLtMatmulAlgo_t whose second word indexes Library::Chosen.
constexpr uint64_t AlgorithmMark = 0x6d69732d61647563;

static const Instance &use(Library &L, cublasLtHandle_t Handle) {
  const Instance &Result = L.Instances[Handle];
  if (Result.Context != currentContext(CUBLAS_STATUS_NOT_INITIALIZED))
    refuse(CUBLAS_STATUS_INVALID_VALUE, "the handle is of another context");
  return Result;
}

static Problem gather(Library &L, cublasLtMatmulDesc_t Op,
                      cublasLtMatrixLayout_t A, cublasLtMatrixLayout_t B,
                      cublasLtMatrixLayout_t C, cublasLtMatrixLayout_t D) {
  Problem P{L.Operations[Op].Value, L.Layouts[A].Value, L.Layouts[B].Value,
            L.Layouts[C].Value, L.Layouts[D].Value};
  P.check();
  return P;
}

static const Algorithm &lookUp(const Library &L,
                               const cublasLtMatmulAlgo_t *Choice) {
  if (!Choice || Choice->data[0] != AlgorithmMark ||
      Choice->data[1] >= L.Chosen.size())
    refuse(CUBLAS_STATUS_INVALID_VALUE,
           "the algorithm did not come from the heuristic");
  return L.Chosen[Choice->data[1]];
}

static void enqueue(const Product &Call, CUstream Stream) {
  const Problem &P = Call.Shape;
  LibraryWork Work{concat("gemm ", P.D.Rows, "x", P.D.Columns, "x", P.depth()),
                   "gemms", "gemms_by_epilogue", epilogueName(P.Op.Epilogue),
                   [Call](DeviceView &Memory) { Call.run(Memory); }};
  if (ingotSimEnqueue(Stream, &Work) != CUDA_SUCCESS)
    refuse(CUBLAS_STATUS_EXECUTION_FAILED);
}

static uint64_t addressOf(const void *Pointer) {
  return std::bit_cast<uintptr_t>(Pointer);
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t *Result) {
  return blasCall(__func__, [&](Library &L) {
    checkNotNull(Result, "the result");
    Settings Machine = Settings::fromEnvironment();
    if (Machine.DriverVersion / 1000 < CUBLAS_VER_MAJOR)
      refuse(CUBLAS_STATUS_NOT_INITIALIZED);
    *Result = L.Instances.add(
        {currentContext(CUBLAS_STATUS_NOT_INITIALIZED), Machine.Offered});
  });
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t Handle) {
  return blasCall(__func__, [&](Library &L) { L.Instances.take(Handle); });
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t Handle, cublasLtMatmulDesc_t Op, cublasLtMatrixLayout_t A,
    cublasLtMatrixLayout_t B, cublasLtMatrixLayout_t C,
    cublasLtMatrixLayout_t D, cublasLtMatmulPreference_t Wish, int Wanted,
    cublasLtMatmulHeuristicResult_t Results[], int *Found) {
  return blasCall(__func__, [&](Library &L) {
    checkNotNull(Results, "the array of results");
    checkNotNull(Found, "the count of results");
    if (Wanted < 1)
      refuse(CUBLAS_STATUS_INVALID_VALUE, "no algorithm is asked for");
    *Found = 0;
    Algorithms Offered = use(L, Handle).Offered;
    Problem P = gather(L, Op, A, B, C, D);
    std::optional<Algorithm> Choice =
        Algorithm::choose(P, L.Preferences[Wish].Value, Offered);
    if (!Choice) {
      // The real library says so in either way, and callers must know both.
      if (P.Op.has(CUBLASLT_EPILOGUE_BIAS))
        refuse(CUBLAS_STATUS_NOT_SUPPORTED);
      return;
    }
    Results[0] = {.algo = {{AlgorithmMark, L.Chosen.size()}},
                  .workspaceSize = Choice->Promised.WorkspaceBytes,
                  .state = CUBLAS_STATUS_SUCCESS,
                  .wavesCount = 1,
                  .reserved = {}};
    L.Chosen.push_back(*Choice);
    *Found = 1;
  });
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t Handle, cublasLtMatmulDesc_t Op,
                              const void *Alpha, const void *A,
                              cublasLtMatrixLayout_t LayoutA, const void *B,
                              cublasLtMatrixLayout_t LayoutB, const void *Beta,
                              const void *C, cublasLtMatrixLayout_t LayoutC,
                              void *D, cublasLtMatrixLayout_t LayoutD,
                              const cublasLtMatmulAlgo_t *Choice,
                              void *Workspace, size_t WorkspaceBytes,
                              cudaStream_t Stream) {
  return blasCall(__func__, [&](Library &L) {
    Algorithms Offered = use(L, Handle).Offered;
    checkNotNull(Alpha, "alpha");
    checkNotNull(Beta, "beta");
    Product Call{gather(L, Op, LayoutA, LayoutB, LayoutC, LayoutD),
                 *static_cast<const float *>(Alpha),
                 *static_cast<const float *>(Beta),
                 addressOf(A),
                 addressOf(B),
                 addressOf(C),
                 addressOf(D),
                 addressOf(Workspace),
                 WorkspaceBytes};
    lookUp(L, Choice).checkFits(Call);
    Call.checkAliasing();
    if (Offered == Algorithms::Late)
      refuse(CUBLAS_STATUS_NOT_SUPPORTED);
    enqueue(Call, Stream);
  });
}

const char *cublasLtGetStatusName(cublasStatus_t Status) {
  switch (Status) {
  case CUBLAS_STATUS_SUCCESS:
    return "CUBLAS_STATUS_SUCCESS";
  case CUBLAS_STATUS_NOT_INITIALIZED:
    return "CUBLAS_STATUS_NOT_INITIALIZED";
  case CUBLAS_STATUS_INVALID_VALUE:
    return "CUBLAS_STATUS_INVALID_VALUE";
  case CUBLAS_STATUS_EXECUTION_FAILED:
    return "CUBLAS_STATUS_EXECUTION_FAILED";
  case CUBLAS_STATUS_NOT_SUPPORTED:
    return "CUBLAS_STATUS_NOT_SUPPORTED";
  default:
    return "a status that the simulator never returns";
  }
}
