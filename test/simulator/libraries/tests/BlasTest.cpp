/// \file
/// The stand-in cuBLASLt, on products small enough to work out by hand.

#include "test/simulator/libraries/tests/Fixture.h"

#include <cublasLt.h>

#include <bit>
#include <cstdlib>

namespace ingot::sim {
namespace {

using Floats = std::vector<float>;
using Halves = std::vector<uint16_t>;
using testing::FloatNear;
using testing::Pointwise;

constexpr cublasStatus_t Invalid = CUBLAS_STATUS_INVALID_VALUE;

/// Starts as [1 2 3; 4 5 6] * [1 0; 0 1; 1 -1] = [4 -1; 10 -1].
class Blas : public Simulator {
protected:
  struct Operand {
    CUdeviceptr Address = 0;
    cublasLtMatrixLayout_t Layout = nullptr;
  };

  void SetUp() override {
    Simulator::SetUp();
    ok(cublasLtCreate(&Handle));
    ok(cublasLtMatmulDescCreate(&Op, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    ok(cublasLtMatmulPreferenceCreate(&Wish));
    promiseAlignment(2);
    A = matrix(Floats{1, 4, 2, 5, 3, 6}, 2, 3, 2);
    B = matrix(Floats{1, 0, 1, 0, 1, -1}, 3, 2, 3);
    C = D = matrix(Floats{1, 2, 3, 4}, 2, 2, 2);
  }

  void TearDown() override {
    for (cublasLtMatrixLayout_t Layout : Layouts)
      ok(cublasLtMatrixLayoutDestroy(Layout));
    ok(cublasLtMatmulPreferenceDestroy(Wish));
    ok(cublasLtMatmulDescDestroy(Op));
    ok(cublasLtDestroy(Handle));
    Simulator::TearDown();
  }

  template <typename T>
  Operand matrix(const std::vector<T> &Values, int Rows, int Columns,
                 int Leading, cudaDataType Type = CUDA_R_32F) {
    ok(cublasLtMatrixLayoutCreate(&Layouts.emplace_back(), Type, Rows, Columns,
                                  Leading));
    return {upload(Values), Layouts.back()};
  }

  static void batch(Operand X, int32_t Size, int64_t Stride) {
    ok(cublasLtMatrixLayoutSetAttribute(
        X.Layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &Size, sizeof(Size)));
    ok(cublasLtMatrixLayoutSetAttribute(
        X.Layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &Stride,
        sizeof(Stride)));
  }

  template <typename T>
  void describe(cublasLtMatmulDescAttributes_t Id, T Value) {
    ok(cublasLtMatmulDescSetAttribute(Op, Id, &Value, sizeof(T)));
  }

  template <typename T>
  void prefer(cublasLtMatmulPreferenceAttributes_t Id, T Value) {
    ok(cublasLtMatmulPreferenceSetAttribute(Wish, Id, &Value, sizeof(T)));
  }

  void promiseAlignment(uint32_t Alignment) {
    for (auto Id : {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
                    CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                    CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
                    CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES})
      prefer(Id, Alignment);
  }

  cublasStatus_t choose() {
    return cublasLtMatmulAlgoGetHeuristic(Handle, Op, A.Layout, B.Layout,
                                          C.Layout, D.Layout, Wish, 1, &Choice,
                                          &Found);
  }

  cublasStatus_t multiply() {
    auto At = [](CUdeviceptr X) { return std::bit_cast<void *>(X); };
    return cublasLtMatmul(Handle, Op, &Alpha, At(A.Address), A.Layout,
                          At(B.Address), B.Layout, &Beta, At(C.Address),
                          C.Layout, At(D.Address), D.Layout, &Choice.algo,
                          At(Workspace), WorkspaceBytes, Main);
  }

  template <typename T = float>
  std::vector<T> result(size_t Size = 4) {
    ok(choose());
    ok(multiply());
    return download<T>(D.Address, Size);
  }

  void offer(const char *Algorithms) {
    set("INGOT_SIM_ALGORITHMS", Algorithms);
    ok(cublasLtDestroy(Handle));
    ok(cublasLtCreate(&Handle));
  }

  cublasLtHandle_t Handle = nullptr;
  cublasLtMatmulDesc_t Op = nullptr;
  cublasLtMatmulPreference_t Wish = nullptr;
  std::vector<cublasLtMatrixLayout_t> Layouts;
  Operand A, B, C, D;
  float Alpha = 1, Beta = 0;
  CUdeviceptr Workspace = 0;
  size_t WorkspaceBytes = 0;
  cublasLtMatmulHeuristicResult_t Choice = {};
  int Found = -1;
};

TEST_F(Blas, Multiplies) { EXPECT_EQ(result(), (Floats{4, 10, -1, -1})); }

TEST_F(Blas, TransposesAndSkipsPadding) {
  A = matrix(Floats{1, 2, 3, 99, 4, 5, 6}, 3, 2, 4);
  B = matrix(Floats{1, 0, 0, 1, 1, -1}, 2, 3, 2);
  C = D = matrix(Floats(5, 99), 2, 2, 3);
  describe(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  describe(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_T);
  EXPECT_EQ(result(5), (Floats{4, 10, 99, -1, -1}));
}

TEST_F(Blas, AddsCInPlaceOrNot) {
  Alpha = 2, Beta = 10;
  D.Address = allocate();
  EXPECT_EQ(result(), (Floats{18, 40, 28, 38}));
  D = C;
  EXPECT_EQ(result(), (Floats{18, 40, 28, 38}));
}

TEST_F(Blas, StridesAndBroadcastsBatches) {
  B = matrix(Floats{1, 0, 1, 0, 1, -1, 99, 1, 0, 0, 0, 0, 1}, 3, 2, 3);
  C = D = matrix(Floats(8), 2, 2, 2);
  batch(A, 2, 0);
  batch(B, 2, 7);
  batch(D, 2, 4);
  EXPECT_EQ(result(8), (Floats{4, 10, -1, -1, 1, 4, 3, 6}));
  batch(D, 2, 3);
  EXPECT_EQ(choose(), Invalid);
  expectReport("the matrices of D overlap");
}

TEST_F(Blas, SumsInF32AndRoundsOnce) {
  // Sums in 16 bits would lose each 1 that they add to the large number.
  auto Sum = [&](cudaDataType Type, uint16_t Large, uint16_t One) {
    A = matrix(Halves{Large, One, One, One}, 1, 4, 1, Type);
    B = matrix(Halves(4, One), 4, 1, 4, Type);
    C = D = matrix(Halves{0}, 1, 1, 1, Type);
    return result<uint16_t>(1)[0];
  };
  prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
         CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  EXPECT_EQ(Sum(CUDA_R_16F, 0x6800, 0x3c00), 0x6802);  // 2048 + 3 is 2052.
  EXPECT_EQ(Sum(CUDA_R_16BF, 0x4380, 0x3f80), 0x4382); // 256 + 3 is 260.

  prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
         CUBLASLT_REDUCTION_SCHEME_MASK);
  EXPECT_EQ(choose(), Invalid);
  expectReport("sums in 16 bits");
}

TEST_F(Blas, AddsTheBiasBeforeTheActivation) {
  describe(CUBLASLT_MATMUL_DESC_BIAS_POINTER, upload(Floats{-5, 2}));
  describe(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  EXPECT_EQ(result(), (Floats{-1, 12, -6, 1}));
  describe(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU_BIAS);
  EXPECT_EQ(result(), (Floats{0, 12, 0, 1}));

  CUdeviceptr Aux = upload(Floats(10));
  describe(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_GELU_AUX_BIAS);
  describe(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, Aux);
  describe(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t(8));
  // Its tanh keeps 11 bits. A fine one would give 0.841192 at 1.
  EXPECT_THAT(result(),
              Pointwise(FloatNear(1e-6), Floats{-0.158691, 12, 0, 0.841309}));
  EXPECT_EQ(download<float>(Aux, 10),
            (Floats{-1, 12, 0, 0, 0, 0, 0, 0, -6, 1}));

  describe(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t(2));
  EXPECT_EQ(choose(), Invalid);
  expectReport("multiples of 8");
}

TEST_F(Blas, MultipliesByTheSlopeOfGelu) {
  describe(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_DGELU);
  describe(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER,
           upload(Floats{0, 20, 0, 0, 0, 0, 0, 0, -20, 1}));
  describe(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t(8));
  EXPECT_THAT(result(), Pointwise(FloatNear(1e-3), Floats{2, 10, 0, -1.083}));
}

TEST_F(Blas, SumsAnOperandOnlyAcrossItsColumns) {
  CUdeviceptr Sums = upload(Floats(2));
  describe(CUBLASLT_MATMUL_DESC_BIAS_POINTER, Sums);
  describe(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BGRADA);
  EXPECT_EQ(result(), (Floats{4, 10, -1, -1}));
  EXPECT_EQ(download<float>(Sums, 2), (Floats{6, 15}));

  describe(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BGRADB);
  choose();
  EXPECT_EQ(Found, 0);
  B = matrix(Floats{1, 0, 0, 1, 1, -1}, 2, 3, 2);
  describe(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_T);
  EXPECT_EQ(result(), (Floats{4, 10, -1, -1}));
  EXPECT_EQ(download<float>(Sums, 2), (Floats{2, 0}));
}

TEST_F(Blas, TooSmallALeadingDimensionIsCaught) {
  B = matrix(Floats(6), 3, 2, 2);
  EXPECT_EQ(choose(), Invalid);
  expectReport("the leading dimension of B is 2, but it has 3 rows");
}

TEST_F(Blas, TooLargeALeadingDimensionIsCaught) {
  B = matrix(Floats(6), 3, 2, 4);
  ok(choose());
  ok(multiply());
  EXPECT_EQ(cuStreamSynchronize(Main), CUDA_ERROR_ILLEGAL_ADDRESS);
  expectReport("gemm 2x2x3: B is out of bounds");
}

TEST_F(Blas, ShapesMustAgree) {
  describe(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  EXPECT_EQ(choose(), Invalid);
  expectReport("the shapes disagree");
}

TEST_F(Blas, TheAlgorithmMustBeForThisProblem) {
  EXPECT_EQ(multiply(), Invalid);
  expectReport("did not come from the heuristic");
  ok(choose());
  describe(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU);
  EXPECT_EQ(multiply(), Invalid);
  expectReport("another problem");
}

TEST_F(Blas, PromisedAlignmentMustHold) {
  promiseAlignment(8);
  ok(choose());
  EXPECT_EQ(multiply(), Invalid);
  expectReport("B is misaligned");
  B = matrix(Floats(8), 3, 2, 4);
  EXPECT_EQ(result(), Floats(4));
  B.Address += 4;
  EXPECT_EQ(multiply(), Invalid);
  expectReport("B is misaligned");
}

TEST_F(Blas, TheWorkspaceIsCheckedAndClobbered) {
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t(Bytes));
  ok(choose());
  EXPECT_EQ(multiply(), Invalid);
  expectReport("the workspace has 0 bytes");
  Workspace = upload(ramp(0)) + 16, WorkspaceBytes = Bytes;
  EXPECT_EQ(multiply(), Invalid);
  expectReport("the workspace is misaligned");
  Workspace -= 16;
  ok(multiply());
  EXPECT_EQ(download(Workspace), Words(Count, 0xffffffff));
}

TEST_F(Blas, TheResultMustNotOverlapAnOperand) {
  ok(choose());
  D.Address = A.Address + 8;
  EXPECT_EQ(multiply(), Invalid);
  expectReport("D overlaps A");
}

TEST_F(Blas, FreshMemoryCannotBeAdded) {
  C.Address = allocate();
  EXPECT_EQ(result(), (Floats{4, 10, -1, -1}));
  Beta = 1;
  ok(multiply());
  EXPECT_EQ(cuStreamSynchronize(Main), CUDA_ERROR_LAUNCH_FAILED);
  expectReport("C is uninitialized");
}

TEST_F(Blas, AMissingStreamWaitIsCaught) {
  ok(choose());
  ok(cuMemsetD8Async(B.Address, 0, 4, Side));
  ok(multiply());
  EXPECT_EQ(cuStreamSynchronize(Main), CUDA_ERROR_LAUNCH_FAILED);
  expectReport("missing stream wait: gemm");
}

TEST_F(Blas, AGraphFreezesTheArguments) {
  Beta = 1;
  ok(choose());
  beginCapture();
  ok(multiply());
  CUgraphExec Graph = endCapture();
  Beta = 0;
  describe(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU);
  ok(cuGraphLaunch(Graph, Main));
  ok(cuGraphLaunch(Graph, Main));
  EXPECT_EQ(download<float>(D.Address, 4), (Floats{9, 22, 1, 2}));
}

TEST_F(Blas, TheHeuristicMayFindNothing) {
  offer("none");
  ok(choose());
  EXPECT_EQ(Found, 0);
  offer("plain");
  ok(choose());
  EXPECT_EQ(Found, 1);
  describe(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU);
  ok(choose());
  EXPECT_EQ(Found, 0);
  describe(CUBLASLT_MATMUL_DESC_BIAS_POINTER, A.Address);
  describe(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  EXPECT_EQ(choose(), CUBLAS_STATUS_NOT_SUPPORTED);
}

TEST_F(Blas, AttributesHaveSizes) {
  int64_t Wide = CUBLAS_OP_T;
  EXPECT_EQ(cublasLtMatmulDescSetAttribute(Op, CUBLASLT_MATMUL_DESC_TRANSA,
                                           &Wide, sizeof(Wide)),
            Invalid);
  expectReport(std::getenv("INGOT_SIM_REAL_DESCRIPTORS")
                   ? "the real library refuses"
                   : "takes 4 bytes, not 8");
}

} // namespace
} // namespace ingot::sim
