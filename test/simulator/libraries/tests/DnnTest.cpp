/// \file
/// The stand-in cuDNN, on a convolution small enough to work out by hand.

#include "test/simulator/libraries/tests/Fixture.h"

#include <cudnn.h>

#include <bit>

namespace ingot::sim {
namespace {

using Floats = std::vector<float>;

constexpr float One = 1, Zero = 0;
constexpr cudnnStatus_t Bad = CUDNN_STATUS_BAD_PARAM;

/// Slides [1 10] along [1 2 3]. As a gradient, y is [1 -2].
class Dnn : public Simulator {
protected:
  void SetUp() override {
    Simulator::SetUp();
    open();
    ok(cudnnCreateTensorDescriptor(&X));
    ok(cudnnCreateTensorDescriptor(&Y));
    ok(cudnnCreateFilterDescriptor(&W));
    ok(cudnnCreateConvolutionDescriptor(&Slide));
    ok(resize(X, 3));
    ok(resize(Y, 2));
    ok(cudnnSetFilter4dDescriptor(W, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NHWC, 1, 1,
                                  1, 2));
    ok(cudnnSetConvolution2dDescriptor(
        Slide, 0, 0, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    DataX = place({1, 2, 3});
    DataW = place({1, 10});
    DataY = place({1, -2});
    Workspace = std::bit_cast<void *>(allocate());
  }

  void TearDown() override {
    ok(cudnnDestroyConvolutionDescriptor(Slide));
    ok(cudnnDestroyFilterDescriptor(W));
    ok(cudnnDestroyTensorDescriptor(Y));
    ok(cudnnDestroyTensorDescriptor(X));
    ok(cudnnDestroy(Handle));
    Simulator::TearDown();
  }

  void open() {
    ok(cudnnCreate(&Handle));
    ok(cudnnSetStream(Handle, Main));
  }

  static cudnnStatus_t resize(cudnnTensorDescriptor_t Images, int Width,
                              cudnnDataType_t Type = CUDNN_DATA_FLOAT) {
    return cudnnSetTensor4dDescriptor(Images, CUDNN_TENSOR_NHWC, Type, 1, 1, 1,
                                      Width);
  }

  void *place(const Floats &Values) {
    return std::bit_cast<void *>(upload(Values));
  }
  Floats fetch(void *Data, size_t Size) {
    return download<float>(std::bit_cast<CUdeviceptr>(Data), Size);
  }

  cudnnStatus_t forward() {
    return cudnnConvolutionForward(
        Handle, &One, X, DataX, W, DataW, Slide,
        CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, Workspace, Room,
        &Zero, Y, DataY);
  }
  cudnnStatus_t data(cudnnConvolutionBwdDataAlgo_t Choice) {
    return cudnnConvolutionBackwardData(Handle, &One, W, DataW, Y, DataY, Slide,
                                        Choice, Workspace, Room, &Zero, X,
                                        DataX);
  }
  cudnnStatus_t filter(cudnnConvolutionBwdFilterAlgo_t Choice) {
    return cudnnConvolutionBackwardFilter(Handle, &One, X, DataX, Y, DataY,
                                          Slide, Choice, Workspace, Room, &Zero,
                                          W, DataW);
  }
  cudnnStatus_t askRoom() {
    return cudnnGetConvolutionForwardWorkspaceSize(
        Handle, X, W, Slide, Y,
        CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, &Room);
  }

  cudnnHandle_t Handle = nullptr;
  cudnnTensorDescriptor_t X = nullptr, Y = nullptr;
  cudnnFilterDescriptor_t W = nullptr;
  cudnnConvolutionDescriptor_t Slide = nullptr;
  void *DataX = nullptr, *DataW = nullptr, *DataY = nullptr,
       *Workspace = nullptr;
  size_t Room = Bytes;
};

TEST_F(Dnn, RoundsF32UnlessToldNotTo) {
  DataX = place({1 + 0x1p-12F, 2, 3});
  ok(forward());
  EXPECT_EQ(fetch(DataY, 2), (Floats{21, 32}));
  ok(cudnnSetConvolutionMathType(Slide, CUDNN_FMA_MATH));
  ok(forward());
  EXPECT_EQ(fetch(DataY, 2), (Floats{21 + 0x1p-12F, 32}));
}

TEST_F(Dnn, TheInputsGradientMustBeDeterministic) {
  EXPECT_EQ(data(CUDNN_CONVOLUTION_BWD_DATA_ALGO_0), Bad);
  expectReport("not deterministic");
  ok(data(CUDNN_CONVOLUTION_BWD_DATA_ALGO_1));
  EXPECT_EQ(fetch(DataX, 3), (Floats{1, 8, -20}));
}

TEST_F(Dnn, TheWeightsGradientMustBeDeterministic) {
  for (auto Choice : {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0,
                      CUDNN_CONVOLUTION_BWD_FILTER_ALGO_3}) {
    EXPECT_EQ(filter(Choice), Bad);
    expectReport("not deterministic");
  }
  ok(filter(CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1));
  EXPECT_EQ(fetch(DataW, 2), (Floats{-3, -4}));
}

TEST_F(Dnn, RefusesMemoryThatIsShortSharedOrMisaligned) {
  ok(askRoom());
  ok(forward());
  --Room;
  EXPECT_EQ(forward(), Bad);
  expectReport("the algorithm needs");
  ++Room;
  DataY = DataX;
  EXPECT_EQ(forward(), Bad);
  expectReport("y overlaps x");
  DataY = std::bit_cast<void *>(allocate() + 4);
  EXPECT_EQ(forward(), CUDNN_STATUS_BAD_PARAM_MISALIGNED_POINTER);
  expectReport("y is misaligned");
}

TEST_F(Dnn, RefusesTensorsThatDoNotAgree) {
  ok(resize(Y, 3));
  EXPECT_EQ(forward(), Bad);
  expectReport("not the size");
  ok(resize(Y, 2, CUDNN_DATA_HALF));
  EXPECT_EQ(forward(), Bad);
  expectReport("differ in type");
  EXPECT_EQ(resize(Y, 0), Bad);
  expectReport(std::getenv("INGOT_SIM_REAL_DESCRIPTORS") ? "the real library"
                                                         : "not positive");
}

TEST_F(Dnn, MayFindNoAlgorithm) {
  ok(cudnnDestroy(Handle));
  set("INGOT_SIM_ALGORITHMS", "none");
  open();
  EXPECT_EQ(askRoom(), CUDNN_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(forward(), CUDNN_STATUS_NOT_SUPPORTED);
}

} // namespace
} // namespace ingot::sim
