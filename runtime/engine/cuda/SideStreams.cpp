#include "runtime/engine/cuda/SideStreams.h"

#include <utility>

namespace ingot::runtime::cuda {

SideStreams::SideStreams(const Driver &Cu)
    : Cu(Cu), Lanes{Cu.makeStream(), Cu.makeStream(), Cu.makeStream()},
      Forked(Cu.makeEvent()) {}

void SideStreams::start(Lane Which, const std::function<void(Stream)> &Issue,
                        Stream Main) {
  Cu.EventRecord(Forked.get(), Main);
  Cu.StreamWaitEvent(stream(Which), Forked.get(), 0);
  Issue(stream(Which));
  if (Started == Pieces.size())
    Pieces.push_back({Which, Cu.makeEvent()});
  Piece &Next = Pieces[Started++];
  Next.Which = Which;
  Cu.EventRecord(Next.Ended.get(), stream(Which));
}

// A capture may not wait for a stream that has not joined it.
void SideStreams::join(Stream Main, size_t Spared) {
  if (Started <= Joined + Spared)
    return;
  // A stream may hold a mark after its last piece, even one that is waited for.
  size_t First = Spared == 0 ? 0 : Joined;
  Joined = Started - Spared;
  std::array<bool, Count> IsAwaited{};
  for (size_t Number = Joined; Number-- > First;) {
    const Piece &Last = Pieces[Number];
    if (std::exchange(IsAwaited.at(size_t(Last.Which)), true))
      continue;
    if (Spared == 0)
      Cu.EventRecord(Last.Ended.get(), stream(Last.Which));
    Cu.StreamWaitEvent(Main, Last.Ended.get(), 0);
  }
  if (Spared == 0)
    Started = Joined = 0;
}

} // namespace ingot::runtime::cuda
