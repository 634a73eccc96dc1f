/// \file
/// Computes one output of a model, for a few rows at a time.

#ifndef INGOT_RUNTIME_PREDICT_PREDICTOR_H
#define INGOT_RUNTIME_PREDICT_PREDICTOR_H

#include "runtime/checkpoint/Weights.h"
#include "runtime/core/Checks.h"
#include "runtime/core/Options.h"
#include "runtime/predict/Commands.h"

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

  void load();

  uint64_t mostRows() const { return Program.evaluate(0).rows(); }
  /// The rows of the batch to run next: no more than \p Remaining, unless the
  /// model takes no batch that small.
  uint64_t rowsFor(uint64_t Remaining) const {
    return listFor(Remaining).rows();
  }

  /// Sets the leading rows of \p Input.
  void write(const abi::Tensor &Input, std::span<const std::byte> Rows);
  /// Runs a batch of rowsFor(\p Real) rows, whose random numbers are those of
  /// the samples from \p First on. Throws if a real row has a bad index.
  void run(uint64_t Real, uint64_t First, const RowNamer &Name);
  /// Copies out part of the last batch's result.
  void read(uint64_t Offset, std::span<std::byte> Bytes);

private:
  const abi::CommandList &listFor(uint64_t Remaining) const;
  void setControl(const char *Name, uint64_t Value);
  /// The error for the fault that the program reports, if it reports one.
  std::optional<std::string> findFailedCheck(const RowNamer &Name);

  const TrainedModel &Model;
  abi::Program Program;
  Options Values;
  Weights Stored;
  ForwardScalars Scalars;
  std::optional<Executor> Exec;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_PREDICT_PREDICTOR_H
