#include "runtime/trainer/probe/FindNan.h"

#include "runtime/engine/core/Program.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/checkpoint/RunFolder.h"
#include "runtime/trainer/loop/Feeder.h"
#include "runtime/trainer/loop/Loading.h"
#include "runtime/trainer/probe/Diagnosis.h"

#include <algorithm>

extern "C" [[gnu::weak]] const ingot::abi::Image IngotProbes;

namespace ingot::runtime {

/// The latest state of the run that failed, if there is any.
static std::optional<Checkpoint> openLatest(const TrainSettings &Settings) {
  RunFolder Folder(Settings.Out);
  if (std::filesystem::exists(Folder.next().path()))
    Folder = Folder.next();
  for (const auto &Path : {Folder.failure(), Folder.checkpoint()}) {
    if (!std::filesystem::exists(Path))
      continue;
    Checkpoint Stored = openCheckpoint(Path);
    note(fmt::format("replaying from '{}'", Path.string()));
    return Stored;
  }
  note(fmt::format("'{}' has no checkpoint; training from the start",
                   Folder.path().string()));
  return std::nullopt;
}

static std::string explainFailure(Executor &Exec, unsigned Threads,
                                  const Dataset &Set, const RunFacts &Facts) {
  const Place &Own = Exec.job().place();
  auto NameSample = [&](const abi::Tensor &Input, uint64_t Position) {
    uint64_t Rows = Input.shape(0);
    uint64_t RowSize =
        Input.slice().bytes() / sizeOf(toDataType(Input.type())) / Rows;
    uint64_t Sample =
        Set.sampleAt(Facts.Seed, Facts.Batches * Facts.BatchSize +
                                     Own.Rank * Facts.BatchSize / Own.Size +
                                     Position / RowSize);
    for (const Column &Each : Set.Columns)
      if (Each.input().name() == Input.name())
        return Each.describe(Sample) + " (counting from 0)";
    return std::to_string(Sample);
  };
  Replay Step(Exec, IngotProbes, Threads);
  Trail Found = followTrail(Exec, Step);
  bool Yields = Exec.job().anyone(Found.Origin.has_value()) && !Found.Origin;
  std::vector<std::string> Texts = Exec.job().gatherText(
      Yields ? "" : diagnose(Found, Step.probes(), NameSample));
  auto First = std::ranges::find_if_not(Texts, &std::string::empty);
  if (First == Texts.end())
    return "no op makes the value: it overflows in the sum over the replicas\n";
  if (Own.Size == 1)
    return *First;
  return fmt::format("{}seen first on replica {}\n", *First,
                     First - Texts.begin());
}

std::string findNan(Executor &Exec, const ModelSettings &Model,
                    const TrainSettings &Settings, unsigned Threads) {
  if (&IngotProbes == nullptr)
    throw UsageError("--find-nan needs probes; use `ingot train --find-nan`, "
                     "or build again with `ingot build --find-nan`");
  RunStart Start(Exec, Model, Settings,
                 Exec.job().isFirst() ? openLatest(Settings) : std::nullopt);
  RunFacts &Facts = Start.Facts;
  const Dataset &Training = Start.Data.Training;
  Feeder Step(Exec, Start.Values, Facts.Seed, Facts.Steps,
              Start.Stored.Tensors);
  uint64_t Last =
      std::min(Facts.Steps, Settings.StopAfter.value_or(UINT64_MAX));
  for (; !Start.isIdle() && Facts.Batches < Last; ++Facts.Batches) {
    Step.stageStep(Training, Facts.Batches, Feeder::Clock::now());
    // A replica may be slow to load, and a step's collectives are timed.
    Exec.job().barrier();
    Step.submitStep();
    StepRecord Record = Step.finishStep();
    if (!Step.gradientFailed())
      continue;
    std::string Failure = Step.describeGradient(Record);
    return Failure + "\n" + explainFailure(Exec, Threads, Training, Facts);
  }
  return fmt::format("no step fails, up to step {}\n", Facts.Batches);
}

} // namespace ingot::runtime
