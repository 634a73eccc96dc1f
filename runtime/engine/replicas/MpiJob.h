/// \file
/// The communicator of a job that Open MPI holds together.

#ifndef INGOT_RUNTIME_ENGINE_REPLICAS_MPIJOB_H
#define INGOT_RUNTIME_ENGINE_REPLICAS_MPIJOB_H

#include "runtime/engine/core/Communicator.h"

#include <memory>

namespace ingot::runtime {

/// A thread of its own moves collectives along while kernels run, and trades
/// signs of life with two neighbours. A replica that is silent for the timeout
/// ends the job: whoever notices tells the first replica, which may rescue the
/// run before it does so. No call throws.
class MpiJob : public Communicator {
public:
  /// Waits for all replicas and ends MPI. Either this or fail() must come last.
  virtual void leave() = 0;

  /// Like abort(), for an error that all replicas may have met: the others give
  /// the first one a moment to report it for them.
  [[noreturn]] virtual void fail(int Status, std::string_view Message) = 0;
};

/// Joins the job that started this process, which can be done once. Throws if
/// Open MPI is missing.
std::unique_ptr<MpiJob> joinJob(std::chrono::duration<double> Timeout);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_REPLICAS_MPIJOB_H
