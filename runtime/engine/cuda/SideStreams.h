/// \file
/// The streams on which collectives run beside the kernels.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_SIDESTREAMS_H
#define INGOT_RUNTIME_ENGINE_CUDA_SIDESTREAMS_H

#include "runtime/engine/cuda/Driver.h"

#include <array>
#include <functional>
#include <vector>

namespace ingot::runtime::cuda {

/// One for each link, so that all can be busy at once.
enum class Lane : uint8_t { Replicas, ToCard, ToHost };

class SideStreams {
public:
  explicit SideStreams(const Driver &Cu);

  /// Has \p Issue queue work on \p Which, after all that \p Main holds. If that
  /// stream is capturing, the work joins its graph.
  void start(Lane Which, const std::function<void(Stream)> &Issue, Stream Main);
  /// Makes \p Main wait for all that has started, but the \p Spared latest.
  void join(Stream Main, size_t Spared);
  /// Where the work of \p Which runs, one piece after another.
  Stream stream(Lane Which) const { return Lanes.at(size_t(Which)).get(); }

private:
  static constexpr size_t Count = 3;

  struct Piece {
    Lane Which;
    Resource<Event> Ended;
  };

  const Driver &Cu;
  std::array<Resource<Stream>, Count> Lanes;
  Resource<Event> Forked;
  /// Those that have started since none was running, and spare ones.
  std::vector<Piece> Pieces;
  /// Among those, how many have started, and how many are waited for.
  size_t Started = 0, Joined = 0;
};

/// A collective that starts.
struct StartCall {
  SideStreams &Side;
  Lane Which;
  std::function<void(Stream)> Issue;

  void enqueue(Stream Queue) const { Side.start(Which, Issue, Queue); }
};

struct WaitCall {
  SideStreams &Side;
  size_t Spared;

  void enqueue(Stream Queue) const { Side.join(Queue, Spared); }
};

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_SIDESTREAMS_H
