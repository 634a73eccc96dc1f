/// \file
/// Computes one output of a model, for a few rows at a time.

#ifndef INGOT_RUNTIME_TRAINER_PREDICT_PREDICTOR_H
#define INGOT_RUNTIME_TRAINER_PREDICT_PREDICTOR_H

#include "runtime/engine/core/Step.h"
#include "runtime/trainer/checkpoint/Weights.h"
#include "runtime/trainer/options/Options.h"
#include "runtime/trainer/predict/Commands.h"

#include <optional>

namespace ingot::runtime {

/// The output called \p Name or, if that is empty, the only one.
const abi::Output &chooseOutput(const abi::Program &Program,
                                const std::string &Name);

/// The type and shape of one row of \p Output.
abi::Tensor sampleOf(const abi::Output &Output);

class Predictor {
public:
  /// Opens the weights, but takes no device until load(), so that a fault in
  /// the inputs shows first.
  Predictor(const TrainedModel &Model, const abi::Output &Output);
  Predictor(const Predictor &) = delete;
  Predictor &operator=(const Predictor &) = delete;
  ~Predictor() = default;

  /// The part of the model's program that the output needs.
  const abi::Program &program() const { return Program; }
  const Options &options() const { return Values; }
  const Metadata &notes() const { return Stored.Notes; }

  /// Takes only the memory that batches of up to \p Rows rows need.
  void load(uint64_t Rows);

  uint64_t mostRows() const { return Program.evaluate(0).rows(); }
  /// The rows of the batch to run next, of which those past \p Remaining are
  /// padding. If the rows mix there is none, unless no batch is that small.
  uint64_t rowsFor(uint64_t Remaining) const {
    return listFor(Remaining).rows();
  }

  /// Whether a batch can be staged while the one before runs.
  bool hasRoom() const { return Batches->hasRoom(); }

  /// The input arena of a batch of rowsFor(\p Remaining) rows, whose random
  /// numbers are those of the samples from \p First on.
  std::byte *stage(uint64_t Remaining, uint64_t First);
  /// Replaces the result of the batch before, which must be finished.
  void submit() { Batches->submit(*Staged); }
  /// Waits for that batch, and throws if a real row has a bad index.
  void finish(const Step::RowNamer &Name);

  /// Copies out part of its result.
  void read(uint64_t Offset, std::span<std::byte> Bytes);

private:
  const abi::CommandList &listFor(uint64_t Remaining) const;

  const TrainedModel &Model;
  abi::Program Program;
  Options Values;
  Weights Stored;
  ForwardScalars Scalars;
  bool Mixes;
  std::optional<Executor> Exec;
  std::optional<Step> Batches;
  const abi::CommandList *Staged = nullptr;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_PREDICT_PREDICTOR_H
