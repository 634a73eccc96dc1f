/// \file
/// A context's streams, events and graphs, and the rules of capture.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_STREAMS_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_STREAMS_H

#include "test/simulator/libraries/common/Handles.h"
#include "test/simulator/libraries/driver/Graph.h"
#include "test/simulator/libraries/driver/Stats.h"

#include <memory>
#include <optional>
#include <thread>

namespace ingot::sim {

template <typename Handle, typename Object>
using DriverHandles = Handles<Handle, Object, CUDA_ERROR_INVALID_HANDLE>;

/// Each method does what the driver call of like name does, or throws a
/// Refusal.
class Streams {
public:
  Streams(const DeviceMemory &Memory, uint64_t Seed, Stats &Counts)
      : Tasks(Memory, Seed, Counts), Counts(Counts),
        Legacy{Tasks.open(), false} {}

  CUresult failure() const { return Tasks.failure(); }

  CUstream createStream(bool Blocking);
  void destroyStream(CUstream Handle);
  /// Queues \p New, or records it if the stream is capturing.
  void submit(CUstream Handle, Work New);
  void synchronize(CUstream Handle);
  bool query(CUstream Handle);
  void synchronizeAll();
  /// Runs what is left, even if a capture is under way.
  void drain() { Tasks.runUntil(Tasks.everything()); }

  CUevent createEvent(bool Timed) { return Events.add({.Timed = Timed}); }
  void destroyEvent(CUevent Handle) { Events.take(Handle); }
  void record(CUevent Marker, CUstream Handle);
  /// Adds a node to the stream's capture that records \p Marker on each launch.
  void recordOnLaunch(CUevent Marker, CUstream Handle);
  void waitFor(CUstream Handle, CUevent Marker);
  void synchronize(CUevent Marker);
  bool query(CUevent Marker);
  /// The simulator has no time, so this counts tasks.
  int64_t tasksBetween(CUevent Start, CUevent End);

  void beginCapture(CUstream Handle, CUstreamCaptureMode Mode);
  CUgraph endCapture(CUstream Handle);
  bool isCapturing(CUstream Handle) { return use(Handle).Capturing != nullptr; }
  /// Refuses a call that is illegal while this thread captures, or while any
  /// does in global mode.
  void forbidInCapture(const char *What);
  /// Refuses what \p Handle could not record.
  void forbidInCapture(CUstream Handle, const char *What);

  CUgraphExec instantiate(CUgraph Handle) {
    return Executables.add({Graphs[Handle], {}});
  }
  void launch(CUgraphExec Handle, CUstream Target);
  void destroyGraph(CUgraph Handle) { Graphs.take(Handle); }
  void destroyExecutable(CUgraphExec Handle) { Executables.take(Handle); }

private:
  struct Capture {
    Graph Recorded;
    CUstreamCaptureMode Mode;
    std::thread::id Thread;
    bool Valid = true;
    bool Ended = false;

    /// Refuses the call, and spoils the capture.
    [[noreturn]] void spoil(CUresult Code, const std::string &Why);
  };
  struct Stream {
    Scheduler::QueueId Queue;
    bool Blocking; ///< Ordered with the legacy stream.
    std::shared_ptr<Capture> Capturing = {};
    size_t Lane = 0;
  };
  struct Event {
    bool Timed;
    std::optional<Clock> Point = {};
    /// If set, \c Point counts by this capture's lanes.
    std::shared_ptr<Capture> CapturedIn = {};
  };
  struct Executable {
    Graph Recorded;
    Clock LastLaunch; ///< Launches of one graph never overlap.
  };

  Stream &use(CUstream Handle);
  Clock endOf(CUstream Handle);
  Clock pointOf(CUevent Marker);
  void hostWait(const Clock &Point);
  void joinCapture(Stream &S, const Event &E);

  Scheduler Tasks;
  Stats &Counts;
  Stream Legacy;
  DriverHandles<CUstream, Stream> Created{"stream"};
  DriverHandles<CUevent, Event> Events{"event"};
  DriverHandles<CUgraph, Graph> Graphs{"graph"};
  DriverHandles<CUgraphExec, Executable> Executables{"executable graph"};
};

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_STREAMS_H
