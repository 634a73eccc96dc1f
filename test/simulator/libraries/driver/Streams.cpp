#include "test/simulator/libraries/driver/Streams.h"

namespace ingot::sim {

static bool isLegacy(CUstream Handle) {
  return !Handle || Handle == CU_STREAM_LEGACY;
}

void Streams::Capture::spoil(CUresult Code, const std::string &Why) {
  Valid = false;
  refuse(Code, "illegal in capture: ", Why);
}

/// Looks a stream up for a new operation, and applies the order that the legacy
/// stream implies.
Streams::Stream &Streams::use(CUstream Handle) {
  if (isLegacy(Handle)) {
    forbidInCapture("using the legacy stream");
    for (auto &[Key, S] : Created)
      if (S.Blocking)
        Tasks.orderAfter(Legacy.Queue, Tasks.tail(S.Queue));
    return Legacy;
  }
  Stream &S = Created[Handle];
  if (S.Capturing && !S.Capturing->Valid)
    refuse(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  if (S.Blocking)
    Tasks.orderAfter(S.Queue, Tasks.tail(Legacy.Queue));
  return S;
}

CUstream Streams::createStream(bool Blocking) {
  return Created.add({Tasks.open(), Blocking});
}

void Streams::destroyStream(CUstream Handle) {
  Stream S = Created.take(Handle);
  Tasks.close(S.Queue);
  if (S.Capturing)
    S.Capturing->spoil(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                       "destroying a capturing stream");
}

void Streams::submit(CUstream Handle, Work New) {
  Stream &S = use(Handle);
  auto Shared = std::make_shared<const Work>(std::move(New));
  if (S.Capturing) {
    S.Capturing->Recorded.append(S.Lane, std::move(Shared));
    return;
  }
  Counts.countSubmission(*Shared, /*InGraph=*/false);
  Tasks.submit(S.Queue, std::move(Shared));
}

Clock Streams::endOf(CUstream Handle) {
  forbidInCapture(Handle, "waiting for a stream");
  forbidInCapture("waiting for a stream");
  return Tasks.tail(use(Handle).Queue);
}

Clock Streams::pointOf(CUevent Marker) {
  Event &E = Events[Marker];
  if (E.CapturedIn)
    E.CapturedIn->spoil(CUDA_ERROR_CAPTURED_EVENT,
                        "asking after a captured event");
  forbidInCapture("waiting for an event");
  return E.Point.value_or(Clock());
}

void Streams::hostWait(const Clock &Point) {
  Counts.count("host_waits");
  Tasks.runUntil(Point);
}

void Streams::synchronize(CUstream Handle) { hostWait(endOf(Handle)); }
void Streams::synchronize(CUevent Marker) { hostWait(pointOf(Marker)); }
bool Streams::query(CUstream Handle) { return Tasks.poll(endOf(Handle)); }
bool Streams::query(CUevent Marker) { return Tasks.poll(pointOf(Marker)); }

void Streams::synchronizeAll() {
  for (auto &[Key, S] : Created)
    if (S.Capturing)
      S.Capturing->spoil(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                         "waiting for the whole context");
  hostWait(Tasks.everything());
}

void Streams::record(CUevent Marker, CUstream Handle) {
  Event &E = Events[Marker];
  Stream &S = use(Handle);
  E.CapturedIn = S.Capturing;
  E.Point =
      S.Capturing ? S.Capturing->Recorded.tail(S.Lane) : Tasks.tail(S.Queue);
}

void Streams::recordOnLaunch(CUevent Marker, CUstream Handle) {
  (void)Events[Marker];
  Stream &S = use(Handle);
  if (!S.Capturing)
    refuse(CUDA_ERROR_ILLEGAL_STATE, "an external record needs a capture");
  S.Capturing->Recorded.record(S.Lane, Marker);
}

void Streams::waitFor(CUstream Handle, CUevent Marker) {
  Event &E = Events[Marker];
  Stream &S = use(Handle);
  if (!E.Point)
    return;
  if (E.CapturedIn)
    joinCapture(S, E);
  else if (S.Capturing)
    S.Capturing->spoil(CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
                       "waiting on work from outside the capture");
  else
    Tasks.orderAfter(S.Queue, *E.Point);
}

void Streams::joinCapture(Stream &S, const Event &E) {
  Capture &C = *E.CapturedIn;
  if (C.Ended)
    refuse(CUDA_ERROR_CAPTURED_EVENT,
           "the event was last recorded in a capture that has ended");
  if (&S == &Legacy)
    C.spoil(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "using the legacy stream");
  if (!S.Capturing) {
    S.Capturing = E.CapturedIn;
    S.Lane = C.Recorded.addLane();
  } else if (S.Capturing != E.CapturedIn) {
    S.Capturing->spoil(CUDA_ERROR_STREAM_CAPTURE_MERGE, "merging two captures");
  }
  C.Recorded.orderAfter(S.Lane, *E.Point);
}

int64_t Streams::tasksBetween(CUevent Start, CUevent End) {
  auto Count = [&](CUevent Marker) {
    const Event &E = Events[Marker];
    if (!E.Timed || !E.Point)
      refuse(CUDA_ERROR_INVALID_HANDLE, "an event is untimed or unrecorded");
    Clock Point = pointOf(Marker);
    if (!Tasks.reached(Point))
      refuse(CUDA_ERROR_NOT_READY);
    return static_cast<int64_t>(Point.total());
  };
  return Count(End) - Count(Start);
}

void Streams::beginCapture(CUstream Handle, CUstreamCaptureMode Mode) {
  if (isLegacy(Handle))
    refuse(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
           "the legacy stream cannot capture");
  Stream &S = Created[Handle];
  if (S.Capturing)
    refuse(CUDA_ERROR_ILLEGAL_STATE, "the stream is capturing already");
  S.Capturing =
      std::make_shared<Capture>(Capture{{}, Mode, std::this_thread::get_id()});
  S.Lane = S.Capturing->Recorded.addLane();
}

CUgraph Streams::endCapture(CUstream Handle) {
  Stream &Origin = isLegacy(Handle) ? Legacy : Created[Handle];
  std::shared_ptr<Capture> C = Origin.Capturing;
  if (!C)
    refuse(CUDA_ERROR_ILLEGAL_STATE, "the stream is not capturing");
  if (Origin.Lane != 0)
    C->spoil(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED,
             "ending it on another stream than began it");

  C->Ended = true;
  for (auto &[Key, S] : Created)
    if (S.Capturing == C)
      S.Capturing.reset();
  if (C->Mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
      C->Thread != std::this_thread::get_id())
    C->spoil(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD,
             "ending it on another thread than began it");
  if (!C->Valid)
    refuse(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  if (!C->Recorded.isJoined())
    C->spoil(CUDA_ERROR_STREAM_CAPTURE_UNJOINED,
             "leaving a forked stream unjoined");
  return Graphs.add(std::move(C->Recorded));
}

void Streams::forbidInCapture(const char *What) {
  for (auto &[Key, S] : Created) {
    Capture *C = S.Capturing.get();
    if (!C || C->Mode == CU_STREAM_CAPTURE_MODE_RELAXED)
      continue;
    if (C->Mode == CU_STREAM_CAPTURE_MODE_GLOBAL ||
        C->Thread == std::this_thread::get_id())
      C->spoil(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, What);
  }
}

void Streams::forbidInCapture(CUstream Handle, const char *What) {
  if (const std::shared_ptr<Capture> &C = use(Handle).Capturing)
    C->spoil(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, What);
}

void Streams::launch(CUgraphExec Handle, CUstream Target) {
  Executable &E = Executables[Handle];
  forbidInCapture(Target, "launching a graph");
  Scheduler::QueueId Queue = use(Target).Queue;
  Tasks.orderAfter(Queue, E.LastLaunch);
  for (auto &[Marker, Point] : E.Recorded.replay(Tasks, Queue)) {
    Events[Marker].Point = std::move(Point);
    Events[Marker].CapturedIn.reset();
  }
  E.LastLaunch = Tasks.tail(Queue);

  Counts.count("graph_launches");
  for (const Graph::Node &N : E.Recorded.nodes())
    Counts.countSubmission(*N.What, /*InGraph=*/true);
}

} // namespace ingot::sim
