/// \file
/// Whether mpirun or srun has started this process.

#ifndef INGOT_RUNTIME_ENGINE_REPLICAS_STARTER_H
#define INGOT_RUNTIME_ENGINE_REPLICAS_STARTER_H

#include <chrono>
#include <optional>
#include <string>

namespace ingot::runtime {

struct Starter {
  std::string Name;
  unsigned Rank;
  unsigned Size;
};

/// Reads the environment. A Slurm step of one task does not count, since it may
/// be a shell or hold all of a host's GPUs. Nor does an interactive shell's.
std::optional<Starter> findStarter();

/// Throws unless \p Found has started \p Replicas processes.
void checkProcessCount(const Starter &Found, unsigned Replicas);

/// Call before reporting an error that all replicas may have met. All but the
/// first wait a moment, \p Longest at most, in which its report ends the job.
void deferToFirst(unsigned Rank, std::chrono::duration<double> Longest);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_REPLICAS_STARTER_H
