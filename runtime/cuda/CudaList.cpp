#include "runtime/cuda/CudaList.h"

#include <utility>

namespace ingot::runtime::cuda {

CudaList::CudaList(const Driver &Cu, Stream Queue, std::vector<Call> Calls)
    : Cu(Cu), Queue(Queue), Calls(std::move(Calls)),
      Replay(Cu.GraphExecDestroy) {}

CudaList::~CudaList() { Cu.StreamSynchronize.cleanUp(Queue); }

void CudaList::run() {
  if (Calls.empty() || !std::exchange(HasRun, true))
    return enqueueCalls();
  if (!Replay.get())
    capture();
  Cu.GraphLaunch(Replay.get(), Queue);
}

void CudaList::enqueueCalls() {
  for (Call &Next : Calls)
    std::visit([&](auto &Work) { Work.enqueue(Queue); }, Next);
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
