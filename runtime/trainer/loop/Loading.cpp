#include "runtime/trainer/loop/Loading.h"

#include "runtime/engine/core/Program.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/loop/Feeder.h"
#include "runtime/trainer/loop/Plan.h"
#include "runtime/trainer/replicas/Agreement.h"

#include <algorithm>

namespace ingot::runtime {

Weights givenWeights(Executor &Exec, const ModelSettings &Model) {
  Weights Stored;
  if (Exec.job().isFirst())
    Stored = openWeights(Exec.program(), Model.Loading);
  shareWeights(Exec, Stored);
  return Stored;
}

SplitSettings settingsFor(Executor &Exec, const ModelSettings &Model) {
  return {{Model.NewData}, std::nullopt, [&Exec](uint64_t Capacity) {
            return std::ranges::min(Exec.job().gather(Capacity));
          }};
}

std::set<std::string> findValidationPaths(const abi::Program &Program,
                                          const Options &Values) {
  std::vector<std::string> Names;
  for (const abi::Reader &Reader : Program.validation_data().empty()
                                       ? Program.train_data()
                                       : Program.validation_data())
    Values.expand(Reader.path(), Names);
  return {Names.begin(), Names.end()};
}

static bool mayChangeScores(const abi::Program &Program, const Options &Values,
                            const std::string &Option) {
  const abi::Tensor *Number = findTensor(Program, abi::ROLE_OPTION, Option);
  return Number ? touches(Program.evaluate(), *Number)
                : findValidationPaths(Program, Values).contains(Option);
}

RunStart::RunStart(Executor &Exec, const ModelSettings &Model,
                   const TrainSettings &Settings,
                   const std::optional<Checkpoint> &From)
    : Values(Exec.program(), Model.Assignments) {
  if (From)
    Stored = matchCheckpoint(Exec.program(), *From);
  if (Exec.job().anyone(From.has_value()))
    resume(Exec, Model, Settings);
  else
    begin(Exec, Model, Settings);
  Facts.OptionValues = Values.values();
  Facts.Model = describeModel(Exec.program());
}

void RunStart::loadData(Executor &Exec, const SplitSettings &Settings,
                        std::set<std::string> Fresh) {
  Source.emplace(Exec.program(), Values, Stored.Notes, std::move(Fresh));
  Data = loadSplits(Exec.program(), *Source, Settings);
  checkSameSamples(Exec.job(), Data.Training, "training");
  if (!Data.Validation)
    return;
  checkSameSamples(Exec.job(), *Data.Validation, "validation");
  checkScorable(Exec.program(), Data.Validation->Size);
}

void RunStart::begin(Executor &Exec, const ModelSettings &Model,
                     const TrainSettings &Settings) {
  Stored = givenWeights(Exec, Model);
  inheritForward(Exec.program(), Stored, Values);
  loadData(Exec, settingsFor(Exec, Model),
           findFresh(Exec.program(), Model.Loading));
  Facts = planRun(Exec.program(), Model, Settings, Data);
  const auto &Tensors = Exec.program().tensors();
  if (auto Frozen =
          std::ranges::find(Tensors, abi::ROLE_FROZEN, &abi::Tensor::role);
      Frozen != Tensors.end() && Model.Loading.Weights.empty() &&
      Exec.job().isFirst())
    note(fmt::format("no --weights are given, so frozen tensors such as '{}' "
                     "keep their initial values",
                     Frozen->name()));
}

void RunStart::resume(Executor &Exec, const ModelSettings &Model,
                      const TrainSettings &Settings) {
  const abi::Program &Program = Exec.program();
  shareWeights(Exec, Stored);
  Saved = Facts = decodeFacts(Stored.Notes);
  amendRun(Program, Model, Settings, Facts);
  bool HasEnded = Facts.hasEnded() && !isLengthEdited(Program, Settings, Facts);
  if (HasEnded || (Settings.StopAfter && Facts.Batches >= *Settings.StopAfter &&
                   !Facts.ValidationDue))
    return;

  Values.inherit(Facts.OptionValues, sectionOf(Facts.Model, "default."),
                 lacksDefinitions(Program, Facts)
                     ? Options::Source::RunWithDefinitions
                     : Options::Source::Run);
  // A migrated checkpoint does not say what its scores were of. They hold
  // unless a path has changed, or a number that validation reads.
  for (const auto &[Name, Value] : Values.values())
    if (!Facts.Yardstick && Facts.OptionValues[Name] != Value &&
        mayChangeScores(Program, Values, Name))
      Facts.Yardstick = 0;
  SplitSettings Reading = settingsFor(Exec, Model);
  Reading.Given.IsMended = Facts.DataFailed;
  if (!Settings.DataChanged && !Facts.Data.empty())
    Reading.Order = Facts.Order;
  loadData(Exec, Reading, {});
  fitRunToData(Program, Settings, Data, Facts);
}

} // namespace ingot::runtime
