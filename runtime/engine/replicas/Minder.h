/// \file
/// Gives the first replica time to save when another one is killed.
///
/// mpirun kills its whole job as soon as one of its children dies. So in a job
/// that launchReplicas() starts, each later replica is the child of a small
/// process that outlives it, and tells the first one instead.

#ifndef INGOT_RUNTIME_ENGINE_REPLICAS_MINDER_H
#define INGOT_RUNTIME_ENGINE_REPLICAS_MINDER_H

#include <optional>
#include <string>

namespace ingot::runtime {

/// Marks the processes that this one is about to start through mpirun.
void askForMinders();

/// In such a process, returns as replica \p Rank, which may be a new child. The
/// process must have one thread.
void enterUnderMinder(unsigned Rank);

/// What a minder has told this process, if one has.
std::optional<std::string> findKilledReplica();

/// mpirun would call a run that a signal has stopped a failure, at some length.
/// So the first replica gives its exit status to the launcher, if there is one,
/// and gets back the one to exit with.
int reportStatus(int Status);
/// In the launcher: that status, or 0.
int takeReportedStatus();

/// "was killed by signal 9", and a likely cause.
std::string describeKill(int Signal);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_REPLICAS_MINDER_H
