/// \file
/// The replicas' collectives, as calls to NCCL.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_COLLECTIVES_H
#define INGOT_RUNTIME_ENGINE_CUDA_COLLECTIVES_H

#include "runtime/engine/core/Communicator.h"
#include "runtime/engine/cuda/Memory.h"
#include "runtime/engine/cuda/Nccl.h"
#include "runtime/engine/cuda/Watchdog.h"

namespace ingot::runtime::cuda {

/// This replica's NCCL communicator, on the current GPU. Every graph that holds
/// its work must be destroyed first, or NCCL waits for that for ever.
class Collectives {
public:
  /// A Collective command, resolved.
  struct Call {
    abi::Collective::Kind Kind;
    Address Source, Target;
    /// Elements in the smaller of the two.
    size_t Count;
    nccl::Type Element;
  };

  /// Every replica must call this. It starts \p Guard.
  Collectives(const Driver &Cu, Communicator &Job, Watchdog &Guard);
  Collectives(const Collectives &) = delete;
  Collectives &operator=(const Collectives &) = delete;
  ~Collectives();

  /// Throws if NCCL could not run \p Command.
  Call resolve(const Memory &Arenas, const abi::Collective &Command) const;

  void enqueue(const Call &Work, Stream Side);

private:
  nccl::Result issue(const Call &Work, Stream Side) const;
  nccl::Result state() const;
  /// Waits until a call that returned \p Outcome has taken effect.
  void settle(std::string_view Action, nccl::Result Outcome);
  void abort();

  Watchdog &Guard;
  Nccl Library;
  unsigned Replicas;
  nccl::Comm Handle = nullptr;
};

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_COLLECTIVES_H
