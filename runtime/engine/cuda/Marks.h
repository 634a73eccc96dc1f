/// \file
/// Mark commands as CUDA events.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_MARKS_H
#define INGOT_RUNTIME_ENGINE_CUDA_MARKS_H

#include "runtime/engine/core/Device.h"
#include "runtime/engine/cuda/Driver.h"

#include <vector>

namespace ingot::runtime::cuda {

/// A device's timed events, and their place on the host's clock.
class Marks {
public:
  explicit Marks(const Driver &Cu) : Cu(Cu), Anchor(Cu.EventDestroy) {}

  /// Makes the event if it is new.
  Event at(uint32_t Index);

  /// See Device::readMarks(). Now and then it waits for \p Quiet, a stream
  /// whose work is brief.
  void read(uint32_t First, std::span<Moment> Out, Stream Quiet);

private:
  const Driver &Cu;
  std::vector<Resource<Event>> Events;
  /// An event that the host has watched happen, and when that was.
  Resource<Event> Anchor;
  Instant AnchoredAt;
};

/// A node of a graph that records an event on every launch. It is only for a
/// stream that is capturing.
struct MarkCall {
  const Driver &Cu;
  Event Noted;
  /// If set, it takes the place of the list's own stream.
  Stream Beside;

  void enqueue(Stream Queue) const {
    Cu.EventRecordWithFlags(Noted, Beside ? Beside : Queue,
                            EventRecordExternal);
  }
};

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_MARKS_H
