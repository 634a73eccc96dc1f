/// \file
/// Starts a job's replicas on this host.

#ifndef INGOT_RUNTIME_ENGINE_REPLICAS_LAUNCHER_H
#define INGOT_RUNTIME_ENGINE_REPLICAS_LAUNCHER_H

#include <span>

namespace ingot::runtime {

/// Runs \p Count copies of this executable under mpirun, with \p Arguments less
/// the first, and returns their exit status once none is left. A signal to stop
/// reaches them as a request, however long they then take. The process must
/// have one thread.
int launchReplicas(unsigned Count, std::span<const char *const> Arguments);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_REPLICAS_LAUNCHER_H
