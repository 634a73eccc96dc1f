#include "runtime/cuda/Convolution.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <array>

namespace ingot::runtime::cuda {

static dnn::Element elementOf(abi::ElementType Type) {
  if (Type == abi::F32)
    return dnn::Element::F32;
  return Type == abi::F16 ? dnn::Element::F16 : dnn::Element::BF16;
}

static std::string describeWork(const abi::Command &Command) {
  const abi::Convolution &Work = Command.convolution();
  auto Shape = [](const abi::Convolution::Operand &Tensor) {
    return formatShape({Tensor.shape().data(), 4});
  };
  static constexpr std::array Parts = {"", "the input's gradient of ",
                                       "the weight's gradient of "};
  return fmt::format("{}the convolution at {}, of {} by {} in {}",
                     Parts.at(Work.part()), Command.location(),
                     Shape(Work.images()), Shape(Work.filter()),
                     abi::ElementType_Name(Work.type()));
}

Convolution::Convolution(const Dnn &Nn, const Memory &Arenas,
                         const abi::Command &Command)
    : Nn(Nn), Part(Command.convolution().part()),
      Images{asPointer(Arenas.locate(Command.convolution().images().slice())),
             DnnResource<dnn::Tensor>(Nn.TensorDestroy)},
      Features{
          asPointer(Arenas.locate(Command.convolution().features().slice())),
          DnnResource<dnn::Tensor>(Nn.TensorDestroy)},
      Filter{asPointer(Arenas.locate(Command.convolution().filter().slice())),
             DnnResource<dnn::Filter>(Nn.FilterDestroy)},
      Window(Nn.WindowDestroy),
      Workspace(Arenas.workspace(Command.convolution().workspace())) {
  describe(Command.convolution());
  std::optional<size_t> Needed = askWorkspace();
  if (Part == abi::Convolution::FORWARD &&
      (!Needed || *Needed > Workspace.Bytes)) {
    // It is slower, but needs no tables.
    Algorithm = dnn::ForwardAlgorithm::Implicit;
    if (std::optional<size_t> Less = askWorkspace())
      Needed = Less;
  }
  if (!Needed)
    throw Error("cuDNN has no deterministic algorithm on this GPU for {}; try "
                "a newer cuDNN or another precision, or build the model with "
                "--target cpu",
                describeWork(Command));
  if (*Needed > Workspace.Bytes)
    throw Error("cuDNN needs a workspace of {} bytes, and {} are planned, for "
                "{}; try another cuDNN, precision or micro_batch",
                *Needed, Workspace.Bytes, describeWork(Command));
}

/// The library takes sizes with the channels second, whatever the layout. The
/// program's verifier has seen that every number fits an `int`.
void Convolution::describe(const abi::Convolution &Work) {
  auto At = [](const auto &Numbers, int Axis) {
    return static_cast<int>(Numbers[Axis]);
  };
  dnn::Element Type = elementOf(Work.type());
  auto DescribeImages = [&](DnnResource<dnn::Tensor> &Shape,
                            const auto &Sizes) {
    Nn.TensorCreate(Shape.out());
    Nn.TensorSet(Shape.get(), dnn::Format::ChannelsLast, Type, At(Sizes, 0),
                 At(Sizes, 3), At(Sizes, 1), At(Sizes, 2));
  };
  DescribeImages(Images.Shape, Work.images().shape());
  DescribeImages(Features.Shape, Work.features().shape());

  const auto &Taps = Work.filter().shape();
  Nn.FilterCreate(Filter.Shape.out());
  Nn.FilterSet(Filter.Shape.get(), Type, dnn::Format::ChannelsLast, At(Taps, 0),
               At(Taps, 3), At(Taps, 1), At(Taps, 2));

  Nn.WindowCreate(Window.out());
  Nn.WindowSet(Window.get(), At(Work.padding(), 0), At(Work.padding(), 1),
               At(Work.stride(), 0), At(Work.stride(), 1),
               At(Work.dilation(), 0), At(Work.dilation(), 1),
               dnn::Mode::CrossCorrelation, dnn::Element::F32);
  Nn.WindowSetGroups(Window.get(), At(Work.images().shape(), 3) / At(Taps, 3));
  // The library's default would round f32 to TensorFloat-32.
  bool Exact = Type == dnn::Element::F32 && !Work.tf32();
  Nn.WindowSetMath(Window.get(),
                   Exact ? dnn::Math::Fma : dnn::Math::TensorCores);
}

std::optional<size_t> Convolution::askWorkspace() const {
  auto Ask = [&](const auto &Query, auto First, auto Second, auto Result,
                 auto Choice) -> std::optional<size_t> {
    size_t Bytes = 0;
    dnn::Status Outcome = Query.attempt(Nn.handle(), First, Second,
                                        Window.get(), Result, Choice, &Bytes);
    if (dnn::categoryOf(Outcome) == dnn::Status::NotSupported)
      return std::nullopt;
    Query.check(Outcome);
    return Bytes;
  };
  dnn::Tensor X = Images.Shape.get(), Y = Features.Shape.get();
  dnn::Filter W = Filter.Shape.get();
  if (Part == abi::Convolution::FORWARD)
    return Ask(Nn.ForwardWorkspace, X, W, Y, Algorithm);
  if (Part == abi::Convolution::DATA)
    return Ask(Nn.DataWorkspace, W, Y, X, dnn::DataAlgorithm::Ordered);
  return Ask(Nn.FilterWorkspace, X, Y, W, dnn::FilterAlgorithm::Ordered);
}

void Convolution::enqueue(Stream Queue) const {
  static constexpr float Alpha = 1, Beta = 0;
  auto Run = [&](const auto &Call, const auto &First, const auto &Second,
                 const auto &Result, auto Choice) {
    Call(Nn.handle(), &Alpha, First.Shape.get(), First.Start,
         Second.Shape.get(), Second.Start, Window.get(), Choice,
         asPointer(Workspace.Start), Workspace.Bytes, &Beta, Result.Shape.get(),
         Result.Start);
  };
  Nn.SetStream(Nn.handle(), Queue);
  if (Part == abi::Convolution::FORWARD)
    Run(Nn.Forward, Images, Filter, Features, Algorithm);
  else if (Part == abi::Convolution::DATA)
    Run(Nn.BackwardData, Filter, Features, Images, dnn::DataAlgorithm::Ordered);
  else
    Run(Nn.BackwardFilter, Images, Features, Filter,
        dnn::FilterAlgorithm::Ordered);
}

} // namespace ingot::runtime::cuda
