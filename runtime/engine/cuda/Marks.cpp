#include "runtime/engine/cuda/Marks.h"

namespace ingot::runtime::cuda {

/// The two clocks drift, and the driver's float holds a microsecond only so
/// long.
static constexpr std::chrono::seconds AnchorLife(4);

Event Marks::at(uint32_t Index) {
  while (Events.size() <= Index)
    Events.push_back(Cu.makeTimedEvent());
  return Events[Index].get();
}

void Marks::read(uint32_t First, std::span<Moment> Out, Stream Quiet) {
  if (!Anchor.get() || now() - AnchoredAt > AnchorLife) {
    if (!Anchor.get())
      Anchor = Cu.makeTimedEvent();
    Cu.EventRecord(Anchor.get(), Quiet);
    Cu.EventSynchronize(Anchor.get());
    AnchoredAt = now();
  }
  auto Between = [&](Event Start, Event End) {
    return std::chrono::round<Instant::duration>(
        std::chrono::duration<double, std::milli>(
            Cu.millisecondsBetween(Start, End)));
  };
  Event Origin = Events.at(First).get();
  Instant Start = AnchoredAt + Between(Anchor.get(), Origin);
  for (size_t I = 0; I < Out.size(); ++I)
    Out[I] = {Start + Between(Origin, Events.at(First + I).get())};
}

} // namespace ingot::runtime::cuda
