/// \file
/// Replicas as forked processes under the simulator, with no MPI.

#ifndef INGOT_TEST_RUNTIME_CUDAJOB_H
#define INGOT_TEST_RUNTIME_CUDAJOB_H

#include "runtime/engine/core/Communicator.h"
#include "test/runtime/Simulated.h"

namespace ingot::runtime::test {

class SimulatedJob : public Simulated {
protected:
  /// Runs \p Body in each of \p Size processes on one host. That has as many
  /// GPUs, unless \p Values says otherwise. A replica that ends the job leaves
  /// its message in the file `ended-RANK`.
  void simulateJob(unsigned Size, Settings Values,
                   const std::function<void(Communicator &)> &Body) const;

  std::chrono::duration<double> Timeout{60};
};

} // namespace ingot::runtime::test

#endif // INGOT_TEST_RUNTIME_CUDAJOB_H
