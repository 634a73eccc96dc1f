/// \file
/// Runs a step again, one command at a time.

#ifndef INGOT_RUNTIME_TRAINER_PROBE_REPLAY_H
#define INGOT_RUNTIME_TRAINER_PROBE_REPLAY_H

#include "runtime/abi/Kernel.h"
#include "runtime/abi/Probes.h"
#include "runtime/engine/core/Executor.h"
#include "runtime/engine/core/Unrolling.h"
#include "runtime/trainer/probe/ValueRange.h"

#include <deque>
#include <map>
#include <vector>

namespace ingot::runtime {

/// The step must have failed on the batch that the device holds. The fault is
/// sticky, so no replay changes any state, and each gives the same bits.
class Replay {
public:
  struct Event {
    const abi::Command *Command;
    /// Null for a collective.
    const abi::ProbedKernel *Kernel;
    PreparedList *List;
  };

  /// \p Image is the one of abi::ProbesSymbol.
  Replay(Executor &Exec, const abi::Image &Image, unsigned Threads);

  /// In order, with each loop unrolled.
  const std::vector<Event> &events() const { return Events; }
  const abi::Probes &probes() const { return Probes; }

  /// Runs the event's command. If it is a kernel, gives the range of each of
  /// its values. Those that it does not store are empty unless \p Within.
  std::vector<ValueRange> run(const Event &Next, bool Within);

private:
  void addEvent(const abi::Command &Command, Turns Now);
  void runProbe(const abi::ProbedKernel &Kernel,
                std::vector<ValueRange> &Ranges);

  Executor &Exec;
  const abi::Image &Image;
  unsigned Threads;
  abi::Probes Probes;
  std::vector<std::unique_ptr<PreparedList>> Lists;
  std::vector<Event> Events;
  /// The number of each command's probe, and the probes as each turn has them.
  std::map<const abi::Command *, int> Numbers;
  std::deque<abi::ProbedKernel> Kernels;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_PROBE_REPLAY_H
