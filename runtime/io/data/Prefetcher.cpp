#include "runtime/io/data/Prefetcher.h"

#include "runtime/io/store/Workers.h"
#include "runtime/support/LostPages.h"
#include "runtime/support/StopSignals.h"
#include "runtime/support/Trace.h"

#include <algorithm>
#include <cassert>

namespace ingot::runtime {

/// The ring has as many batches as fit in these bytes, but at least two.
static constexpr size_t RingBytes = 1 << 20;
static constexpr size_t MostSlots = 32;
/// Reading that usually takes longer than this moves to a thread.
static constexpr std::chrono::microseconds SlowRead(500);

Prefetcher::Prefetcher(Dataset Samples, const Stream &Rows)
    : Set(std::move(Samples)), Rows(Rows), Own(Set, Rows.Seed, Rows.Limit),
      Targets(Set.Columns.size()) {
  size_t BatchBytes = 0;
  unsigned Count = 0;
  for (const Column &Next : Set.Columns) {
    BatchBytes += Rows.Share * Next.sampleBytes();
    Count = std::max(Count, Next.source().Threads);
  }
  ReadsAhead = Count != 0;
  Count = std::max(Count, 1U);
  Chunk =
      Count == 1 ? Rows.Share : std::max<uint64_t>(Rows.Share / Count / 4, 1);
  Slots.resize(std::clamp<size_t>(RingBytes / std::max<size_t>(BatchBytes, 1),
                                  2, MostSlots));
  for (Slot &Next : Slots) {
    Next.Bytes = std::make_unique_for_overwrite<std::byte[]>(BatchBytes);
    std::byte *Start = Next.Bytes.get();
    for (const Column &Part : Set.Columns) {
      Next.Batches.push_back(Start);
      Start += Rows.Share * Part.sampleBytes();
    }
  }
  // A thread allocates as it starts up, which must not fall within a step.
  std::latch &Arrivals = Running.emplace(Count);
  Threads.reserve(Count);
  for (unsigned Thread = 0; Thread < Count; ++Thread)
    Threads.emplace_back(
        [this, Thread, &Arrivals](const std::stop_token &Stop) {
          obey(Stop);
          Arrivals.count_down();
          work(Thread, Stop);
        });
  Arrivals.wait();
}

Prefetcher::~Prefetcher() {
  for (std::jthread &Thread : Threads)
    Thread.request_stop();
}

uint64_t Prefetcher::rowsIn(uint64_t Batch) const {
  uint64_t First = Batch * Rows.Batch + Rows.ShareStart;
  return First < Rows.Limit ? std::min(Rows.Share, Rows.Limit - First) : 0;
}

bool Prefetcher::hasWork() const {
  return Started && NextBatch < Oldest + Slots.size() && rowsIn(NextBatch) != 0;
}

void Prefetcher::work(unsigned Thread, const std::stop_token &Stop) {
  std::optional<Cursor> Way;
  std::unique_lock Lock(Mutex);
  while (RoomMade.wait(Lock, Stop, [&] { return hasWork(); }) &&
         !Stop.stop_requested()) {
    uint64_t Batch = NextBatch;
    uint64_t Begin = NextRow;
    uint64_t End = NextRow = std::min(Begin + Chunk, rowsIn(Batch));
    if (End == rowsIn(Batch)) {
      ++NextBatch;
      NextRow = 0;
    }
    Slot &To = Slots[Batch % Slots.size()];
    Lock.unlock();

    Instant Start = now();
    std::exception_ptr Failure;
    try {
      TraceRange Range("read");
      LostPages Guard;
      if (!Way)
        Way.emplace(Set, Rows.Seed, Rows.Limit);
      for (uint64_t Row = Begin; Row < End && !Stop.stop_requested(); ++Row)
        Way->read(Batch * Rows.Batch + Rows.ShareStart + Row, To.Batches, Row);
    } catch (...) {
      Failure = std::current_exception();
    }

    Lock.lock();
    if (MostReads != 0) {
      if (Reads.size() == MostReads)
        Reads.pop_front();
      Reads.push_back({Thread, {Start, now()}});
    }
    if (Failure && (!To.Failure || Begin < To.FailedRow)) {
      To.Failure = Failure;
      To.FailedRow = Begin;
    }
    To.RowsDone += End - Begin;
    if (To.RowsDone == rowsIn(Batch))
      BatchDone.notify_one();
  }
}

void Prefetcher::keepReads(size_t Count) {
  std::scoped_lock Lock(Mutex);
  MostReads = Count;
  Reads.clear();
}

std::vector<Prefetcher::Read> Prefetcher::recentReads() {
  std::scoped_lock Lock(Mutex);
  return {Reads.begin(), Reads.end()};
}

void Prefetcher::readHere(uint64_t First, uint64_t Real) {
  auto Start = std::chrono::steady_clock::now();
  LostPages Guard;
  for (uint64_t Row = 0; Row < Real; ++Row)
    Own.read(First + Row, Targets, Row);
  // One pause, however long, is not enough.
  std::chrono::nanoseconds Taken = std::chrono::steady_clock::now() - Start;
  UsualTime +=
      (std::min<std::chrono::nanoseconds>(Taken, 4 * SlowRead) - UsualTime) /
      16;
}

bool Prefetcher::copyAhead(uint64_t First, uint64_t Real) {
  uint64_t Batch = First / Rows.Batch;
  uint64_t Row = First % Rows.Batch - Rows.ShareStart;
  Slot &From = Slots[Batch % Slots.size()];
  std::unique_lock Lock(Mutex);
  if (!Started) {
    Started = true;
    Oldest = NextBatch = Batch;
    RoomMade.notify_all();
  }
  assert(Batch == Oldest && Row + Real <= rowsIn(Batch) && "out of order");
  constexpr std::chrono::milliseconds Patience(100);
  while (!BatchDone.wait_for(Lock, Patience,
                             [&] { return From.RowsDone == rowsIn(Batch); }))
    if (StopSignals::received() != 0)
      return false;
  if (From.Failure)
    std::rethrow_exception(From.Failure);
  Lock.unlock();

  for (size_t I = 0; I < Targets.size(); ++I) {
    size_t Size = Set.Columns[I].sampleBytes();
    std::copy_n(From.Batches[I] + Row * Size, Real * Size, Targets[I]);
  }
  if (Row + Real < rowsIn(Batch))
    return true;
  Lock.lock();
  From.RowsDone = 0;
  ++Oldest;
  // Threads are woken for half a ring at a time.
  if (NextBatch - Oldest <= Slots.size() / 2)
    RoomMade.notify_all();
  return true;
}

bool Prefetcher::fetch(uint64_t First, uint64_t Real, uint64_t Filled,
                       std::byte *Arena) {
  for (size_t I = 0; I < Targets.size(); ++I)
    Targets[I] = Arena + Set.Columns[I].input().slice().offset();
  ReadsAhead |= UsualTime > SlowRead;
  if (!ReadsAhead)
    readHere(First, Real);
  else if (!copyAhead(First, Real))
    return false;
  LostPages::check();
  for (const Column &Next : Set.Columns)
    Next.source().watch();
  for (size_t I = 0; I < Targets.size(); ++I) {
    size_t Size = Set.Columns[I].sampleBytes();
    for (uint64_t Row = Real; Row < Filled; ++Row)
      std::copy_n(Targets[I] + (Real - 1) * Size, Size,
                  Targets[I] + Row * Size);
  }
  return true;
}

} // namespace ingot::runtime
