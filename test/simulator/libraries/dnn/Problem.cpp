#include "test/simulator/libraries/dnn/Problem.h"

#include "test/simulator/libraries/common/Buffer.h"
#include "test/simulator/libraries/common/Floats.h"
#include "test/simulator/libraries/common/Refusal.h"

#include <algorithm>

namespace ingot::sim::dnn {

static constexpr std::array Names = {"y", "x", "w"};

void Problem::check() const {
  const auto &[Y, X, W] = Tensors;
  if (X.Count == 0 || W.Count == 0 || Y.Count == 0 || Slide.Stride[0] == 0)
    refuse(CUDNN_STATUS_BAD_PARAM, "a descriptor has not been set");
  if (X.Type != W.Type || X.Type != Y.Type)
    refuse(CUDNN_STATUS_BAD_PARAM, "the tensors differ in type");
  if (X.Count != Y.Count || X.Channels != W.Channels * Slide.Groups ||
      Y.Channels != W.Count || W.Count % Slide.Groups != 0)
    refuse(CUDNN_STATUS_BAD_PARAM, "the batches or channels do not agree");
  for (size_t Axis : {0, 1}) {
    int64_t Room = X.Extent[Axis] + 2 * Slide.Padding[Axis] -
                   (W.Extent[Axis] - 1) * Slide.Dilation[Axis] - 1;
    if (Room < 0 || Y.Extent[Axis] != Room / Slide.Stride[Axis] + 1)
      refuse(CUDNN_STATUS_BAD_PARAM, "y is not the size of the convolution");
  }
}

uint64_t Problem::workspaceBytes(const Settings &Machine) const {
  bool Unordered =
      Result == Images
          ? Algorithm == CUDNN_CONVOLUTION_BWD_DATA_ALGO_0
          : Result == Filter &&
                (Algorithm == CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0 ||
                 Algorithm == CUDNN_CONVOLUTION_BWD_FILTER_ALGO_3);
  if (Unordered)
    refuse(CUDNN_STATUS_BAD_PARAM, "algorithm ", Algorithm,
           " is not deterministic");
  // What is left of the first two is a plain sum of products, in each part.
  if (Algorithm != 0 && Algorithm != 1)
    refuse(CUDNN_STATUS_BAD_PARAM, "algorithm ", Algorithm,
           " is invalid or not simulated");
  if (Tensors[Result].Type == CUDNN_DATA_BFLOAT16 && Machine.Chip < 80)
    refuse(CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH);
  bool IsPlain = Machine.Offered == Algorithms::Plain;
  if (Machine.Offered == Algorithms::None ||
      (IsPlain && Result == Features &&
       Algorithm == CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM))
    refuse(CUDNN_STATUS_NOT_SUPPORTED);
  // The real library lacks some pairs of an algorithm and a math type, and has
  // more than one word for that.
  if (Result != Features && Slide.Math == CUDNN_TENSOR_OP_MATH &&
      (IsPlain || Slide.Dilation != Pair{1, 1}))
    refuse(Result == Images ? CUDNN_STATUS_NOT_SUPPORTED
                            : CUDNN_STATUS_BAD_PARAM);
  if (Algorithm == 0)
    return 0;
  // As if it worked on copies in another layout, and a gradient on patches.
  const auto &[Y, X, W] = Tensors;
  uint64_t Patches = Y.elements() / Y.Channels * X.Channels * W.Extent[0] *
                     W.Extent[1] * sizeof(float);
  uint64_t Hunger = Machine.Offered == Algorithms::Hungry ? 2 << 20 : 0;
  return Y.bytes() + X.bytes() + W.bytes() +
         (Result == Features ? 0 : Patches) + Hunger * X.Count;
}

void Call::checkMemory(const Settings &Machine) const {
  if (uint64_t Needed = Shape.workspaceBytes(Machine); WorkspaceBytes < Needed)
    refuse(CUDNN_STATUS_BAD_PARAM, "the workspace has ", WorkspaceBytes,
           " bytes, and the algorithm needs ", Needed);
  std::vector<Buffer> All;
  for (Part Each : {Features, Images, Filter})
    All.push_back({Names[Each], Addresses[Each], Shape.Tensors[Each].bytes(),
                   Each == Shape.Result});
  if (WorkspaceBytes != 0)
    All.push_back({"the workspace", Workspace, WorkspaceBytes, true});
  // Tensor cores load 16 bytes at once.
  for (const Buffer &Each : All)
    if (Each.Address % std::min<uint64_t>(16, std::bit_floor(Each.Size)) != 0)
      refuse(CUDNN_STATUS_BAD_PARAM_MISALIGNED_POINTER, Each.Name,
             " is misaligned");
  checkApart(All, CUDNN_STATUS_BAD_PARAM);
  if (Machine.Offered == Algorithms::Late)
    refuse(CUDNN_STATUS_EXECUTION_FAILED);
}

template <typename Visitor>
static void withElement(cudnnDataType_t Type, Visitor Visit) {
  if (Type == CUDNN_DATA_FLOAT)
    Visit(0.0F);
  else if (Type == CUDNN_DATA_HALF)
    Visit(_Float16{});
  else
    Visit(BFloat(0));
}

/// Visits each tap that lies on the image, with the flat numbers of the output
/// pixel, the input pixel and the tap.
template <typename Visitor>
static void forEachTap(const Problem &P, Visitor Visit) {
  const auto &[Y, X, W] = P.Tensors;
  int64_t Pixels = Y.Extent[0] * Y.Extent[1];
  auto Locate = [&](size_t Axis, int64_t Place, int64_t Tap) {
    return Place * P.Slide.Stride[Axis] + Tap * P.Slide.Dilation[Axis] -
           P.Slide.Padding[Axis];
  };
  for (int64_t Out = 0; Out < Y.Count * Pixels; ++Out)
    for (int64_t Tap = 0; Tap < W.Extent[0] * W.Extent[1]; ++Tap) {
      int64_t Row = Locate(0, Out % Pixels / Y.Extent[1], Tap / W.Extent[1]);
      int64_t Column = Locate(1, Out % Y.Extent[1], Tap % W.Extent[1]);
      if (Row >= 0 && Row < X.Extent[0] && Column >= 0 && Column < X.Extent[1])
        Visit(Out, (Out / Pixels * X.Extent[0] + Row) * X.Extent[1] + Column,
              Tap);
    }
}

/// All three parts sum the same triples, each into another of its members.
static void accumulate(const Problem &P,
                       std::array<std::vector<float>, 3> &Values) {
  const Tensor &Taps = P.Tensors[Filter];
  int64_t Depth = Taps.Channels, PerGroup = Taps.Count / P.Slide.Groups;
  forEachTap(P, [&](int64_t Out, int64_t In, int64_t Tap) {
    for (int64_t Feature = 0; Feature < Taps.Count; ++Feature) {
      float &Y = Values[Features][Out * Taps.Count + Feature];
      float *X =
          &Values[Images][(In * P.Slide.Groups + Feature / PerGroup) * Depth];
      float *W =
          &Values[Filter]
                 [(Feature * Taps.Extent[0] * Taps.Extent[1] + Tap) * Depth];
      for (int64_t I = 0; I < Depth; ++I) {
        if (P.Result == Features)
          Y += X[I] * W[I];
        else if (P.Result == Images)
          X[I] += Y * W[I];
        else
          W[I] += Y * X[I];
      }
    }
  });
}

void Call::run(DeviceView &Memory) const {
  if (WorkspaceBytes != 0)
    Memory.clobber(Workspace, WorkspaceBytes, "the workspace");
  const Tensor &Result = Shape.Tensors[Shape.Result];
  withElement(Result.Type, [&]<typename T>(T) {
    std::array<std::vector<float>, 3> Values;
    for (Part Each : {Features, Images, Filter}) {
      Values[Each].resize(Shape.Tensors[Each].elements());
      if (Each == Shape.Result && !Adds)
        continue;
      const auto *From = reinterpret_cast<const T *>(Memory.read(
          Addresses[Each], Shape.Tensors[Each].bytes(), Names[Each]));
      std::transform(From, From + Values[Each].size(), Values[Each].begin(),
                     [](T X) { return static_cast<float>(X); });
      // The default allows this too.
      if (Each != Shape.Result && HasTF32 && Shape.Slide.Math != CUDNN_FMA_MATH)
        roundToTF32(Values[Each]);
    }
    accumulate(Shape, Values);
    auto *To = reinterpret_cast<T *>(Memory.write(
        Addresses[Shape.Result], Result.bytes(), Names[Shape.Result]));
    std::ranges::transform(Values[Shape.Result], To,
                           [](float X) { return static_cast<T>(X); });
  });
}

} // namespace ingot::sim::dnn
