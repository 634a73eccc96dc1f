/// \file
/// The entry points for streams, events and graphs.

#include "test/simulator/libraries/driver/Driver.h"

using namespace ingot::sim;

template <typename Body>
static CUresult call(const char *Name, Body Run) {
  return contextCall(Name, [&](Context &C) { Run(C.Queues); });
}

static void checkReady(bool Ready) {
  if (!Ready)
    refuse(CUDA_ERROR_NOT_READY);
}

CUresult cuStreamCreate(CUstream *Stream, unsigned Flags) {
  return call(__func__, [&](Streams &S) {
    checkFlags(Flags, CU_STREAM_NON_BLOCKING);
    required(Stream) = S.createStream(Flags != CU_STREAM_NON_BLOCKING);
  });
}

CUresult cuStreamDestroy(CUstream Stream) {
  return call(__func__, [&](Streams &S) { S.destroyStream(Stream); });
}

CUresult cuStreamSynchronize(CUstream Stream) {
  return call(__func__, [&](Streams &S) { S.synchronize(Stream); });
}

CUresult cuStreamQuery(CUstream Stream) {
  return call(__func__, [&](Streams &S) { checkReady(S.query(Stream)); });
}

CUresult cuStreamWaitEvent(CUstream Stream, CUevent Event, unsigned Flags) {
  return call(__func__, [&](Streams &S) {
    checkFlags(Flags, 0);
    S.waitFor(Stream, Event);
  });
}

CUresult cuEventCreate(CUevent *Event, unsigned Flags) {
  return call(__func__, [&](Streams &S) {
    checkFlags(Flags, CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING);
    required(Event) = S.createEvent(!(Flags & CU_EVENT_DISABLE_TIMING));
  });
}

CUresult cuEventDestroy(CUevent Event) {
  return call(__func__, [&](Streams &S) { S.destroyEvent(Event); });
}

CUresult cuEventRecord(CUevent Event, CUstream Stream) {
  return call(__func__, [&](Streams &S) { S.record(Event, Stream); });
}

CUresult cuEventRecordWithFlags(CUevent Event, CUstream Stream,
                                unsigned Flags) {
  return call(__func__, [&](Streams &S) {
    checkFlags(Flags, CU_EVENT_RECORD_EXTERNAL);
    if (Flags == CU_EVENT_RECORD_EXTERNAL)
      S.recordOnLaunch(Event, Stream);
    else
      S.record(Event, Stream);
  });
}

CUresult cuEventSynchronize(CUevent Event) {
  return call(__func__, [&](Streams &S) { S.synchronize(Event); });
}

CUresult cuEventQuery(CUevent Event) {
  return call(__func__, [&](Streams &S) { checkReady(S.query(Event)); });
}

CUresult cuEventElapsedTime(float *Milliseconds, CUevent Start, CUevent End) {
  return call(__func__, [&](Streams &S) {
    required(Milliseconds) = static_cast<float>(S.tasksBetween(Start, End));
  });
}

// The first version, which the header hides and the driver still exports.
extern "C" CUresult firstElapsedTime(float *Milliseconds, CUevent Start,
                                     CUevent End) asm("cuEventElapsedTime");
CUresult firstElapsedTime(float *Milliseconds, CUevent Start, CUevent End) {
  return cuEventElapsedTime(Milliseconds, Start, End);
}

CUresult cuStreamBeginCapture(CUstream Stream, CUstreamCaptureMode Mode) {
  return call(__func__, [&](Streams &S) { S.beginCapture(Stream, Mode); });
}

CUresult cuStreamEndCapture(CUstream Stream, CUgraph *Result) {
  return call(__func__, [&](Streams &S) {
    required(Result) = nullptr;
    *Result = S.endCapture(Stream);
  });
}

CUresult cuStreamIsCapturing(CUstream Stream, CUstreamCaptureStatus *Status) {
  return call(__func__, [&](Streams &S) {
    required(Status) = S.isCapturing(Stream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                             : CU_STREAM_CAPTURE_STATUS_NONE;
  });
}

CUresult cuGraphInstantiate(CUgraphExec *Executable, CUgraph Recorded,
                            unsigned long long Flags) {
  return call(__func__, [&](Streams &S) {
    checkFlags(Flags, 0);
    required(Executable) = S.instantiate(Recorded);
  });
}

CUresult cuGraphLaunch(CUgraphExec Executable, CUstream Stream) {
  return call(__func__, [&](Streams &S) { S.launch(Executable, Stream); });
}

CUresult cuGraphDestroy(CUgraph Recorded) {
  return call(__func__, [&](Streams &S) { S.destroyGraph(Recorded); });
}

CUresult cuGraphExecDestroy(CUgraphExec Executable) {
  return call(__func__, [&](Streams &S) { S.destroyExecutable(Executable); });
}
