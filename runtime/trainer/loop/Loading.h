/// \file
/// What a run starts from. Every replica calls these and gets the same.

#ifndef INGOT_RUNTIME_TRAINER_LOOP_LOADING_H
#define INGOT_RUNTIME_TRAINER_LOOP_LOADING_H

#include "runtime/io/data/Splits.h"
#include "runtime/trainer/checkpoint/Checkpoint.h"
#include "runtime/trainer/loop/Settings.h"

namespace ingot::runtime {

/// Those of `--weights`.
Weights givenWeights(Executor &Exec, const ModelSettings &Model);

/// With which all replicas read alike.
SplitSettings settingsFor(Executor &Exec, const ModelSettings &Model);

/// The options in the paths that the validation data is read from.
std::set<std::string> findValidationPaths(const abi::Program &Program,
                                          const Options &Values);

/// All that a run needs before its next step. It changes no file.
class RunStart {
public:
  /// Of a run that goes on from \p From, if the first replica has that, and
  /// else of a new one.
  RunStart(Executor &Exec, const ModelSettings &Model,
           const TrainSettings &Settings,
           const std::optional<Checkpoint> &From);
  RunStart(const RunStart &) = delete;
  RunStart &operator=(const RunStart &) = delete;
  ~RunStart() = default;

  /// Whether it has no step to make. It has then read no data.
  bool isIdle() const { return !Source; }
  const Learned &learned() const { return Source.value().learned(); }

  Options Values;
  Weights Stored;
  RunFacts Facts;
  /// Those of the checkpoint that it goes on from.
  std::optional<RunFacts> Saved;
  Splits Data;

private:
  void begin(Executor &Exec, const ModelSettings &Model,
             const TrainSettings &Settings);
  void resume(Executor &Exec, const ModelSettings &Model,
              const TrainSettings &Settings);
  void loadData(Executor &Exec, const SplitSettings &Settings,
                std::set<std::string> Fresh);

  std::optional<Readers> Source;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_LOOP_LOADING_H
