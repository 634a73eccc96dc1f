/// \file
/// Collective and Wait commands as calls to NCCL, on a stream of their own.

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

  /// Queues \p Work after all that \p Main holds. If that stream is capturing,
  /// the work joins its graph.
  void start(const Call &Work, Stream Main);
  /// Makes \p Main wait for all that has started, but the \p Spared latest.
  void join(Stream Main, size_t Spared);
  /// Where the collectives run, one after another.
  Stream stream() const { return Side.get(); }

private:
  nccl::Result issue(const Call &Work) const;
  nccl::Result state() const;
  /// Waits until a call that returned \p Outcome has taken effect.
  void settle(std::string_view Action, nccl::Result Outcome);
  void abort();

  const Driver &Cu;
  Watchdog &Guard;
  Nccl Library;
  unsigned Replicas;
  Resource<Stream> Side;
  Resource<Event> Forked;
  /// The end of each that has started since none was running, and spare ones.
  std::vector<Resource<Event>> Ends;
  nccl::Comm Handle = nullptr;
  /// Among those, how many have started, and how many are waited for.
  size_t Started = 0, Joined = 0;
};

/// A collective that starts.
struct StartCall {
  Collectives &Team;
  Collectives::Call Work;

  void enqueue(Stream Queue) const { Team.start(Work, Queue); }
};

struct WaitCall {
  Collectives &Team;
  size_t Spared;

  void enqueue(Stream Queue) const { Team.join(Queue, Spared); }
};

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_COLLECTIVES_H
