/// \file
/// Holds work back until the host waits for it, and finds races between queues.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_SCHEDULER_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_SCHEDULER_H

#include "test/simulator/libraries/driver/Clock.h"
#include "test/simulator/libraries/driver/Stats.h"
#include "test/simulator/libraries/driver/Work.h"

#include <deque>
#include <list>
#include <random>
#include <vector>

namespace ingot::sim {

/// A wait runs exactly the tasks that it covers. So a task has run if and only
/// if the host knows that it has, and every later task is ordered after it. Two
/// tasks race if their footprints conflict and neither's clock covers the
/// other, whichever order the seed picks.
class Scheduler {
public:
  using QueueId = size_t;

  Scheduler(const DeviceMemory &Memory, uint64_t Seed, Stats &Counts)
      : Memory(Memory), Counts(Counts), Random(Seed) {}

  QueueId open();
  /// The queue's tasks still run.
  void close(QueueId Id) { Queues[Id].Open = false; }

  /// All that the queue's next task will follow.
  const Clock &tail(QueueId Id) const { return Queues[Id].Tail; }
  /// All that has been submitted.
  Clock everything() const;

  void orderAfter(QueueId Id, const Clock &Point) {
    Queues[Id].Tail.merge(Point);
  }
  void submit(QueueId Id, SharedWork New);

  bool reached(const Clock &Point) const { return Done.covers(Point); }
  /// Throws a Refusal, and sets failure(), if a task faults.
  void runUntil(const Clock &Point);
  /// Gets to \p Point or not, as the seed decides, so that polling ends.
  bool poll(const Clock &Point);

  CUresult failure() const { return Failure; }

private:
  /// A copy to or from pinned memory that has yet to run.
  struct PinnedUse {
    const PinnedEnd *End;
    /// What a source held when the copy was submitted; empty if the device has
    /// written it since.
    std::vector<std::byte> Expected;
  };
  struct Task {
    SharedWork What;
    Clock After; ///< Leaves out the task itself.
    std::list<PinnedUse>::iterator Use;
  };
  struct Queue {
    bool Open = true;
    Clock Tail;
    std::deque<Task> Pending;
  };
  /// A task that has run, while some pending task is not ordered after it.
  struct Past {
    SharedWork What;
    QueueId Id;
    uint64_t Position;
    Footprint Touched;
  };

  void runNext(QueueId Id);
  bool hasRivals(QueueId Id, uint64_t Position) const;
  void checkRaces(const Past &New, const Clock &After) const;
  void checkPinned(const Task &T) const;
  void retirePinned(const Task &T);
  void poisonIfIdle(const PinnedEnd &Target) const;

  const DeviceMemory &Memory;
  Stats &Counts;
  std::mt19937_64 Random;
  std::deque<Queue> Queues;
  Clock Done;
  std::list<Past> History;
  std::list<PinnedUse> PinnedUses;
  CUresult Failure = CUDA_SUCCESS;
};

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_DRIVER_SCHEDULER_H
