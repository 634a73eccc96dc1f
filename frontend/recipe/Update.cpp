#include "frontend/recipe/Update.h"

#include "frontend/builtins/Conversion.h"
#include "frontend/recipe/Globs.h"
#include "frontend/recipe/Settings.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

/// What `rate` reports: the argument of that name, if it is one number.
static Value getRate(Elaborator &E, const Optimizer &First) {
  Type F32 = E.builder().getF32Type();
  for (const Argument &Given : First.Arguments) {
    Value Tensor = Given.Value.tensor();
    if (Given.Name == "rate" &&
        (Tensor ? rankOf(Tensor) == 0 : Given.Value.isNumber()))
      return toTensor(E, Given, F32);
  }
  return E.builder().constant(0, F32);
}

namespace {
class TrainBlock : public UpdateRule {
public:
  TrainBlock(Compilation &Shared, Block &Graph)
      : Known(Shared.Known), E(Shared, Graph), Train(Shared.Source, E),
        Freeze(Train.read("freeze")) {
    Shared.Freezes = readFreeze(Freeze);
  }

  void freeze() override { applyFreeze(Freeze, Known); }
  bool averages() const override { return Train.find("ema") != nullptr; }
  Value readAveragingRate() override { return Train.readAveragingRate(); }
  Value readClip() override { return Train.readClip(); }

  Value chooseOptimizers() override {
    OptimizerGroups Groups = Train.readOptimizers();
    Chosen = assignOptimizers(Groups, Known);
    return getRate(E, *Groups.front().Chosen);
  }

  Value update(const Persistent &Parameter, Value Weight, Value Gradient,
               function_ref<Value()> UsedRows) override {
    return E
        .runOptimizer(*Chosen.at(&Parameter), Parameter, Weight, Gradient,
                      UsedRows)
        .tensor();
  }

  const std::deque<Slot> &state() const override { return E.findings().Slots; }

private:
  Registry &Known;
  Elaborator E;
  Settings Train;
  Argument Freeze;
  std::map<const Persistent *, const Optimizer *> Chosen;
};

class Trial final : public TrainBlock {
public:
  Trial(Compilation &Shared, Block &Graph)
      : TrainBlock(Shared, Graph), Known(Shared.Known),
        Tensors(Known.Tensors.size()), Streams(Known.RandomStreams),
        Initializers(Known.InitializerStreams) {}

  ~Trial() override {
    for (; Known.Tensors.size() > Tensors; Known.Tensors.pop_back())
      Known.BySymbol.erase(Known.Tensors.back().symbol());
    Known.RandomStreams = std::move(Streams);
    Known.InitializerStreams = std::move(Initializers);
  }

private:
  Registry &Known;
  size_t Tensors;
  std::map<Site, uint32_t> Streams;
  std::set<uint32_t> Initializers;
};
} // namespace

std::unique_ptr<UpdateRule> readUpdateRule(Compilation &Shared, Block &Graph,
                                           bool IsTrial) {
  if (IsTrial)
    return std::make_unique<Trial>(Shared, Graph);
  return std::make_unique<TrainBlock>(Shared, Graph);
}

} // namespace ingot::frontend
