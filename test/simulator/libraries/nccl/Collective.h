/// \file
/// What NCCL's collectives compute.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_NCCL_COLLECTIVE_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_NCCL_COLLECTIVE_H

#include "test/simulator/libraries/common/Extension.h"
#include "test/simulator/libraries/nccl/Clique.h"

#include <memory>

namespace ingot::sim {

struct Collective {
  enum class Kind { AllReduce, ReduceScatter, AllGather };

  Kind What;
  uint64_t Source, Target;
  /// Elements in the smaller of the two.
  size_t Count;
  nccl::Type Element;
  bool Captured = false;
};

/// Refuses arguments that break NCCL's rules. When the work runs, it meets that
/// of the other ranks, and faults unless they have made the same call.
LibraryWork makeWork(const Collective &Call, std::shared_ptr<Clique> Members);

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_NCCL_COLLECTIVE_H
