/// \file
/// The entry points that need a device.

#include "test/simulator/libraries/common/Context.h"
#include "test/simulator/libraries/dnn/Library.h"

#include <bit>

using namespace ingot::sim;
using namespace ingot::sim::dnn;

static Instance &use(Library &L, cudnnHandle_t Handle) {
  Instance &Result = L.Instances[Handle];
  if (Result.Context != currentContext(CUDNN_STATUS_NOT_INITIALIZED))
    refuse(CUDNN_STATUS_BAD_PARAM, "the handle is of another context");
  return Result;
}

static Problem gather(Library &L, Part Result, cudnnTensorDescriptor_t Y,
                      cudnnTensorDescriptor_t X, cudnnFilterDescriptor_t W,
                      cudnnConvolutionDescriptor_t Slide, int Algorithm) {
  Problem P{Result,
            {L.Tensors[Y].Value, L.Tensors[X].Value, L.Filters[W].Value},
            L.Windows[Slide].Value,
            Algorithm};
  P.check();
  const Tensor &Out = P.Tensors[Features];
  const std::array Ours{int(Out.Count), int(Out.Channels), int(Out.Extent[0]),
                        int(Out.Extent[1])};
  std::array Theirs = Ours;
  auto &[Count, Channels, Height, Width] = Theirs;
  MIRROR(cudnnGetConvolution2dForwardOutputDim, L.Windows[Slide].Real,
         L.Tensors[X].Real, L.Filters[W].Real, &Count, &Channels, &Height,
         &Width);
  if (Theirs != Ours)
    refuse(CUDNN_STATUS_BAD_PARAM, "the real library gives y another size");
  return P;
}

/// \p Data is indexed by Part.
static void enqueue(const Instance &Session, const Problem &P,
                    std::array<const void *, 3> Data, const void *Alpha,
                    const void *Beta, const void *Workspace,
                    size_t WorkspaceBytes) {
  float Kept = pointee(static_cast<const float *>(Beta), "beta");
  if (pointee(static_cast<const float *>(Alpha), "alpha") != 1 ||
      (Kept != 0 && Kept != 1))
    refuse(CUDNN_STATUS_NOT_SUPPORTED, "scaling is not simulated");
  Call Job{P,
           std::bit_cast<std::array<uint64_t, 3>>(Data),
           std::bit_cast<uint64_t>(Workspace),
           WorkspaceBytes,
           Session.Machine.Chip >= 80,
           Kept == 1};
  Job.checkMemory(Session.Machine);

  static constexpr std::array Parts = {"forward", "data", "filter"};
  const char *Type = P.Slide.Math == CUDNN_FMA_MATH ? "f32" : "tf32";
  if (P.Tensors[P.Result].Type != CUDNN_DATA_FLOAT)
    Type = P.Tensors[P.Result].Type == CUDNN_DATA_HALF ? "f16" : "bf16";
  std::string Kind = concat(Parts[P.Result], "_", Type);
  LibraryWork Work{"convolution " + Kind, "convolutions",
                   "convolutions_by_kind", Kind,
                   [Job](DeviceView &Memory) { Job.run(Memory); }};
  if (ingotSimEnqueue(Session.Stream, &Work) != CUDA_SUCCESS)
    refuse(CUDNN_STATUS_EXECUTION_FAILED);
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *Result) {
  return dnnCall(__func__, [&](Library &L) {
    Settings Machine = Settings::fromEnvironment();
    if (Machine.DriverVersion / 1000 < CUDART_VERSION / 1000)
      refuse(CUDNN_STATUS_NOT_INITIALIZED);
    pointee(Result, "the result") = L.Instances.add(
        {currentContext(CUDNN_STATUS_NOT_INITIALIZED), Machine});
  });
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t Handle) {
  return dnnCall(__func__, [&](Library &L) { L.Instances.take(Handle); });
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t Handle, cudaStream_t Stream) {
  return dnnCall(__func__, [&](Library &L) { use(L, Handle).Stream = Stream; });
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(
    cudnnHandle_t Handle, cudnnTensorDescriptor_t X, cudnnFilterDescriptor_t W,
    cudnnConvolutionDescriptor_t Slide, cudnnTensorDescriptor_t Y,
    cudnnConvolutionFwdAlgo_t Choice, size_t *Bytes) {
  return dnnCall(__func__, [&](Library &L) {
    pointee(Bytes, "the result") = gather(L, Features, Y, X, W, Slide, Choice)
                                       .workspaceBytes(use(L, Handle).Machine);
  });
}

cudnnStatus_t cudnnConvolutionForward(
    cudnnHandle_t Handle, const void *Alpha, cudnnTensorDescriptor_t X,
    const void *DataX, cudnnFilterDescriptor_t W, const void *DataW,
    cudnnConvolutionDescriptor_t Slide, cudnnConvolutionFwdAlgo_t Choice,
    void *Workspace, size_t WorkspaceBytes, const void *Beta,
    cudnnTensorDescriptor_t Y, void *DataY) {
  return dnnCall(__func__, [&](Library &L) {
    enqueue(use(L, Handle), gather(L, Features, Y, X, W, Slide, Choice),
            {DataY, DataX, DataW}, Alpha, Beta, Workspace, WorkspaceBytes);
  });
}

cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(
    cudnnHandle_t Handle, cudnnFilterDescriptor_t W, cudnnTensorDescriptor_t Y,
    cudnnConvolutionDescriptor_t Slide, cudnnTensorDescriptor_t X,
    cudnnConvolutionBwdDataAlgo_t Choice, size_t *Bytes) {
  return dnnCall(__func__, [&](Library &L) {
    pointee(Bytes, "the result") = gather(L, Images, Y, X, W, Slide, Choice)
                                       .workspaceBytes(use(L, Handle).Machine);
  });
}

cudnnStatus_t cudnnConvolutionBackwardData(
    cudnnHandle_t Handle, const void *Alpha, cudnnFilterDescriptor_t W,
    const void *DataW, cudnnTensorDescriptor_t Y, const void *DataY,
    cudnnConvolutionDescriptor_t Slide, cudnnConvolutionBwdDataAlgo_t Choice,
    void *Workspace, size_t WorkspaceBytes, const void *Beta,
    cudnnTensorDescriptor_t X, void *DataX) {
  return dnnCall(__func__, [&](Library &L) {
    enqueue(use(L, Handle), gather(L, Images, Y, X, W, Slide, Choice),
            {DataY, DataX, DataW}, Alpha, Beta, Workspace, WorkspaceBytes);
  });
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(
    cudnnHandle_t Handle, cudnnTensorDescriptor_t X, cudnnTensorDescriptor_t Y,
    cudnnConvolutionDescriptor_t Slide, cudnnFilterDescriptor_t W,
    cudnnConvolutionBwdFilterAlgo_t Choice, size_t *Bytes) {
  return dnnCall(__func__, [&](Library &L) {
    pointee(Bytes, "the result") = gather(L, Filter, Y, X, W, Slide, Choice)
                                       .workspaceBytes(use(L, Handle).Machine);
  });
}

cudnnStatus_t cudnnConvolutionBackwardFilter(
    cudnnHandle_t Handle, const void *Alpha, cudnnTensorDescriptor_t X,
    const void *DataX, cudnnTensorDescriptor_t Y, const void *DataY,
    cudnnConvolutionDescriptor_t Slide, cudnnConvolutionBwdFilterAlgo_t Choice,
    void *Workspace, size_t WorkspaceBytes, const void *Beta,
    cudnnFilterDescriptor_t W, void *DataW) {
  return dnnCall(__func__, [&](Library &L) {
    enqueue(use(L, Handle), gather(L, Filter, Y, X, W, Slide, Choice),
            {DataY, DataX, DataW}, Alpha, Beta, Workspace, WorkspaceBytes);
  });
}

const char *cudnnGetErrorString(cudnnStatus_t Status) {
  switch (Status) {
  case CUDNN_STATUS_SUCCESS:
    return "CUDNN_STATUS_SUCCESS";
  case CUDNN_STATUS_NOT_INITIALIZED:
    return "CUDNN_STATUS_NOT_INITIALIZED";
  case CUDNN_STATUS_BAD_PARAM:
    return "CUDNN_STATUS_BAD_PARAM";
  case CUDNN_STATUS_BAD_PARAM_NULL_POINTER:
    return "CUDNN_STATUS_BAD_PARAM_NULL_POINTER";
  case CUDNN_STATUS_BAD_PARAM_MISALIGNED_POINTER:
    return "CUDNN_STATUS_BAD_PARAM_MISALIGNED_POINTER";
  case CUDNN_STATUS_NOT_SUPPORTED:
    return "CUDNN_STATUS_NOT_SUPPORTED";
  case CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH:
    return "CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH";
  case CUDNN_STATUS_EXECUTION_FAILED:
    return "CUDNN_STATUS_EXECUTION_FAILED";
  default:
    return "a status that the simulator never returns";
  }
}
