/// \file
/// Divides a host's cores among its replicas.

#ifndef INGOT_RUNTIME_ENGINE_REPLICAS_CORESHARE_H
#define INGOT_RUNTIME_ENGINE_REPLICAS_CORESHARE_H

#include "runtime/engine/core/Communicator.h"

namespace ingot::runtime {

/// How many threads this replica should have. Replicas that may use the same
/// cores split them. If this replica's are enough for \p Wanted threads, the
/// calling thread and those that it starts keep to them. All replicas must call
/// it.
unsigned takeCoreShare(Communicator &Job, unsigned Wanted);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_REPLICAS_CORESHARE_H
