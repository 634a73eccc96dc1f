#include "runtime/engine/cuda/Convolution.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <array>

namespace ingot::runtime::cuda {

/// In bytes: tensor cores load so many at once.
static constexpr uint64_t Alignment = 16;

static dnn::Element elementOf(abi::ElementType Type) {
  if (Type == abi::F32)
    return dnn::Element::F32;
  return Type == abi::F16 ? dnn::Element::F16 : dnn::Element::BF16;
}

/// The program's verifier has seen that every number fits an `int`.
static int at(const google::protobuf::RepeatedField<int64_t> &Numbers,
              int Axis) {
  return static_cast<int>(Numbers[Axis]);
}

static uint64_t sampleBytes(const abi::Convolution::Operand &Tensor) {
  return Tensor.slice().bytes() / Tensor.shape(0);
}

Convolution::Convolution(const Dnn &Nn, const Memory &Arenas,
                         const abi::Command &Command)
    : Nn(Nn), Work(Command.convolution()), Location(Command.location()),
      Images(Arenas.locate(Work.images().slice())),
      Filter(Arenas.locate(Work.filter().slice())),
      Features(Arenas.locate(Work.features().slice())),
      Workspace(Arenas.workspace(Work.workspace())),
      ImagesShape(Nn.TensorDestroy), FeaturesShape(Nn.TensorDestroy),
      FilterShape(Nn.FilterDestroy), Window(Nn.WindowDestroy) {
  Nn.TensorCreate(ImagesShape.out());
  Nn.TensorCreate(FeaturesShape.out());
  Nn.FilterCreate(FilterShape.out());
  Nn.WindowCreate(Window.out());

  // The library takes sizes with the channels second, whatever the layout.
  const auto &Taps = Work.filter().shape();
  Nn.FilterSet(FilterShape.get(), elementOf(Work.type()),
               dnn::Format::ChannelsLast, at(Taps, 0), at(Taps, 3), at(Taps, 1),
               at(Taps, 2));
  Nn.WindowSet(Window.get(), at(Work.padding(), 0), at(Work.padding(), 1),
               at(Work.stride(), 0), at(Work.stride(), 1),
               at(Work.dilation(), 0), at(Work.dilation(), 1),
               dnn::Mode::CrossCorrelation, dnn::Element::F32);
  Nn.WindowSetGroups(Window.get(), at(Work.images().shape(), 3) / at(Taps, 3));

  using enum dnn::Math;
  using enum dnn::ForwardAlgorithm;
  // The two others would round f32 to TensorFloat-32.
  bool IsExact = Work.type() == abi::F32 && !Work.tf32();
  for (dnn::ForwardAlgorithm Algorithm : {Implicit, Precomputed})
    for (dnn::Math Arithmetic : {Fma, Default, TensorCores})
      if ((Algorithm == Implicit || Work.part() == abi::Convolution::FORWARD) &&
          (Arithmetic == Fma || !IsExact))
        Ways.push_back({Algorithm, Arithmetic});
  findWay();
}

void Convolution::findWay() {
  for (; !Ways.empty(); Ways.pop_back()) {
    Nn.WindowSetMath(Window.get(), Ways.back().Arithmetic);
    if (fitSamples())
      return;
  }
}

/// The calls are all alike, so their size divides the batch.
bool Convolution::fitSamples() {
  int64_t Batch = Work.images().shape(0);
  // Each call would round the sum of those before it.
  bool Splits =
      Work.part() != abi::Convolution::FILTER || Work.type() == abi::F32;
  uint64_t Steps = sampleBytes(Work.images()) | sampleBytes(Work.features());
  for (int64_t Calls = 1; Calls <= (Splits ? Batch : 1); ++Calls) {
    if (Calls > 1 &&
        (Batch % Calls != 0 || Batch / Calls * Steps % Alignment != 0))
      continue;
    describeSamples(Batch / Calls);
    std::optional<size_t> Needed = askWorkspace();
    if (!Needed || *Needed <= Workspace.Bytes)
      return Needed.has_value();
  }
  return false;
}

void Convolution::describeSamples(int64_t Count) {
  Samples = Count;
  auto Describe = [&](dnn::Tensor Shape, const auto &Sizes) {
    Nn.TensorSet(Shape, dnn::Format::ChannelsLast, elementOf(Work.type()),
                 static_cast<int>(Count), at(Sizes, 3), at(Sizes, 1),
                 at(Sizes, 2));
  };
  Describe(ImagesShape.get(), Work.images().shape());
  Describe(FeaturesShape.get(), Work.features().shape());
}

std::optional<size_t> Convolution::askWorkspace() const {
  auto Ask = [&](const auto &Query, auto First, auto Second, auto Result,
                 auto Choice) -> std::optional<size_t> {
    size_t Bytes = 0;
    if (Query.attempt(Nn.handle(), First, Second, Window.get(), Result, Choice,
                      &Bytes) != dnn::Status::Success)
      return std::nullopt;
    return Bytes;
  };
  dnn::Tensor X = ImagesShape.get(), Y = FeaturesShape.get();
  dnn::Filter W = FilterShape.get();
  if (Work.part() == abi::Convolution::FORWARD)
    return Ask(Nn.ForwardWorkspace, X, W, Y, Ways.back().Algorithm);
  if (Work.part() == abi::Convolution::DATA)
    return Ask(Nn.DataWorkspace, W, Y, X, dnn::DataAlgorithm::Ordered);
  return Ask(Nn.FilterWorkspace, X, Y, W, dnn::FilterAlgorithm::Ordered);
}

/// Any failure is a refusal. The next way writes the whole result again, and a
/// fault of the GPU would fail its last resort too.
bool Convolution::call(int64_t FirstSample) const {
  static constexpr float One = 1, Zero = 0;
  auto Run = [&](const auto &Call, auto First, auto Second, auto Result,
                 auto Choice, const float &Beta) {
    return Call.attempt(Nn.handle(), &One, First.first, asPointer(First.second),
                        Second.first, asPointer(Second.second), Window.get(),
                        Choice, asPointer(Workspace.Start), Workspace.Bytes,
                        &Beta, Result.first,
                        asPointer(Result.second)) == dnn::Status::Success;
  };
  std::pair X(ImagesShape.get(),
              Images + FirstSample * sampleBytes(Work.images()));
  std::pair Y(FeaturesShape.get(),
              Features + FirstSample * sampleBytes(Work.features()));
  std::pair W(FilterShape.get(), Filter);
  if (Work.part() == abi::Convolution::FORWARD)
    return Run(Nn.Forward, X, W, Y, Ways.back().Algorithm, Zero);
  if (Work.part() == abi::Convolution::DATA)
    return Run(Nn.BackwardData, W, Y, X, dnn::DataAlgorithm::Ordered, Zero);
  return Run(Nn.BackwardFilter, X, Y, W, dnn::FilterAlgorithm::Ordered,
             FirstSample == 0 ? Zero : One);
}

Taken Convolution::enqueue(Stream Queue) {
  Nn.SetStream(Nn.handle(), Queue);
  while (!Ways.empty()) {
    int64_t Done = 0;
    while (Done < Work.images().shape(0) && call(Done))
      Done += Samples;
    if (Done == Work.images().shape(0))
      return Taken::All;
    Ways.pop_back();
    findWay();
  }
  return Taken::Nothing;
}

void Convolution::noteRefusal() const {
  if (!Nn.isFirstNotice())
    return;
  auto Shape = [](const abi::Convolution::Operand &Tensor) {
    return formatShape({Tensor.shape().data(), 4});
  };
  static constexpr std::array Parts = {"", "the input's gradient of ",
                                       "the weight's gradient of "};
  warn(fmt::format("cuDNN refuses {}the convolution at {}, of {} by {} in {}, "
                   "so a much slower kernel runs it and any other that is "
                   "refused; a newer cuDNN or another precision may take them",
                   Parts.at(Work.part()), Location, Shape(Work.images()),
                   Shape(Work.filter()), abi::ElementType_Name(Work.type())));
}

} // namespace ingot::runtime::cuda
