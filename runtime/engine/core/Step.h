/// \file
/// The host's side of the protocol in abi/Names.h.

#ifndef INGOT_RUNTIME_ENGINE_CORE_STEP_H
#define INGOT_RUNTIME_ENGINE_CORE_STEP_H

#include "runtime/engine/core/Executor.h"
#include "runtime/support/Error.h"

#include <cstring>
#include <functional>
#include <optional>
#include <string>

namespace ingot::runtime {

/// Stages batches, submits them and reads their reports. Training, validation
/// and prediction differ only in the list that they submit:
///
///     Step Model(Exec, Seed, Steps);
///     Model.initialize(Program.init_model());
///     std::byte *Inputs = Model.stage({.Number = 0, .Rows = 32});
///     Model.submit(Program.train());
///     Model.collect();
///     float Norm = Model.read<float>(Model.report(abi::report::GradNorm));
///
/// As many batches may be in flight as the device has room for. Nothing is
/// allocated for one.
class Step {
public:
  /// The controls that change from batch to batch.
  struct Batch {
    uint64_t Number = 0;
    uint64_t FirstSample = 0;
    uint64_t Rows = 0;
  };

  /// Names a row of the batch, in the given input if there is one.
  using RowNamer = std::function<std::string(std::string_view, uint64_t)>;

  /// \p Steps is the length of the run.
  Step(Executor &Exec, uint64_t Seed, uint64_t Steps);

  /// Runs a list that reads no input, and throws if one of its checks fails.
  void initialize(const abi::CommandList &List);

  /// How many batches have been submitted, and how many of those collected.
  uint64_t submitted() const { return Submitted; }
  uint64_t collected() const { return Collected; }
  bool isIdle() const { return Submitted == Collected; }
  bool hasRoom() const { return Submitted - Collected < Exec.device().depth(); }

  /// Host memory that is laid out as the input arena and has the controls, for
  /// the caller to write the inputs into. There must be room.
  std::byte *stage(const Batch &Next);

  /// Queues \p List, one of the program's own, on the staged batch.
  void submit(const abi::CommandList &List) { submit(Exec.prepared(List)); }
  void submit(PreparedList &List);

  /// Waits for the oldest batch in flight. The rest is about that one.
  void collect();

  /// Null if the program has no such report.
  const abi::Tensor *findReport(std::string_view Name) const;
  const abi::Tensor &report(std::string_view Name) const;

  template <typename T>
  T read(const abi::Tensor &Report, size_t Place = 0) const {
    if (Report.shape().empty() ? Report.slice().bytes() != sizeof(T)
                               : Report.slice().bytes() <= Place * sizeof(T))
      throw Error("invalid program: report '{}' has the wrong type",
                  Report.name());
    T Value;
    std::memcpy(&Value, &Reports[Report.slice().offset() + Place * sizeof(T)],
                sizeof(T));
    return Value;
  }

  /// Whether it has refused to update because of its gradient. Batches that are
  /// queued behind it change nothing either.
  bool gradientFailed() const;
  /// Likewise, because of a check.
  bool checkFailed() const;
  /// The error for that check. \p NameRow is null outside a batch.
  std::string describeFailedCheck(const RowNamer &NameRow) const;

private:
  const abi::Tensor &control(const char *Name) const;

  Executor &Exec;
  /// The controls that are the same for every batch.
  std::vector<std::pair<const abi::Tensor *, uint64_t>> FixedControls;
  const abi::Tensor &BatchNumber;
  const abi::Tensor &FirstSample;
  const abi::Tensor &Rows;
  const abi::Tensor &Fault;

  uint64_t Submitted = 0;
  uint64_t Collected = 0;
  /// The report arena as the last collected batch left it.
  std::vector<std::byte> Reports;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CORE_STEP_H
