#include "runtime/engine/cuda/CudaList.h"

#include <algorithm>
#include <utility>

namespace ingot::runtime::cuda {

static bool needsPeers(const std::shared_ptr<CudaList::Call> &Next) {
  const auto *Start = std::get_if<StartCall>(Next.get());
  return Start && Start->Which == Lane::Replicas;
}

static bool isMark(const std::shared_ptr<CudaList::Call> &Next) {
  return std::holds_alternative<MarkCall>(*Next);
}

CudaList::CudaList(const Driver &Cu, Stream Queue, Watchdog &Guard,
                   Calls InOrder)
    : Cu(Cu), Queue(Queue), Guard(Guard), InOrder(std::move(InOrder)),
      NeedsPeers(std::ranges::any_of(this->InOrder, needsPeers)),
      Replay(Cu.GraphExecDestroy),
      UsesGraph(std::ranges::any_of(this->InOrder, isMark)) {}

CudaList::~CudaList() {
  Guard.watchQuietly([&] { Cu.StreamSynchronize.cleanUp(Queue); });
}

void CudaList::run() {
  if (NeedsPeers)
    Guard.expectPeers();
  Guard.watch([&] { enqueue(); });
}

void CudaList::enqueue() {
  if (!std::exchange(UsesGraph, true))
    return enqueueCalls();
  if (!Replay.get())
    capture();
  Cu.GraphLaunch(Replay.get(), Queue);
}

void CudaList::enqueueCalls() {
  for (const std::shared_ptr<Call> &Next : InOrder)
    std::visit([&](auto &Work) { Work.enqueue(Queue); }, *Next);
}

void CudaList::capture() {
  Resource<Graph> Recorded(Cu.GraphDestroy);
  Cu.StreamBeginCapture(Queue, CaptureMode::ThreadLocal);
  try {
    enqueueCalls();
  } catch (...) {
    Cu.StreamEndCapture.cleanUp(Queue, Recorded.out());
    throw;
  }
  Cu.StreamEndCapture(Queue, Recorded.out());
  Cu.GraphInstantiate(Replay.out(), Recorded.get(), 0);
}

} // namespace ingot::runtime::cuda
