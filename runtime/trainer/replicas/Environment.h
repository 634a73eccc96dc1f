/// \file
/// The variables that replicas need, and that their starter may not give them.

#ifndef INGOT_RUNTIME_TRAINER_REPLICAS_ENVIRONMENT_H
#define INGOT_RUNTIME_TRAINER_REPLICAS_ENVIRONMENT_H

#include "runtime/engine/core/Communicator.h"

namespace ingot::runtime {

/// Open MPI 5 does not start without HOME. The process must have one thread.
void provideHome();

/// Each replica takes from the first one the settings of the store, of NCCL and
/// of options that it has no value of its own for. They go through the job's
/// own connections, and so are on no command line. Call it before any of them
/// is read.
void shareEnvironment(Communicator &Job);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_REPLICAS_ENVIRONMENT_H
