/// \file
/// Reads batches before the steps that need them.

#ifndef INGOT_RUNTIME_IO_DATA_PREFETCHER_H
#define INGOT_RUNTIME_IO_DATA_PREFETCHER_H

#include "runtime/io/data/Cursor.h"
#include "runtime/support/Interval.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <latch>
#include <mutex>
#include <optional>
#include <thread>

namespace ingot::runtime {

/// One replica's part of a set's stream: of each Batch positions, the Share
/// from ShareStart on, as far as they are below Limit.
struct Stream {
  uint64_t Seed;
  uint64_t Batch;
  uint64_t ShareStart;
  uint64_t Share;
  uint64_t Limit;
};

/// A row's bytes depend only on its position, so who reads it and when changes
/// nothing, and there is no state to save. A fault in the data surfaces when
/// its batch is fetched.
///
/// Threads read images and remote shards. Waking one costs more than copying
/// rows from a mapped file does, and takes a core from the kernels, so such
/// rows are read by the caller until that proves slow.
class Prefetcher {
public:
  Prefetcher(Dataset Samples, const Stream &Rows);
  ~Prefetcher();

  const Dataset &set() const { return Set; }

  /// Writes the inputs into \p Arena: \p Real samples from position \p First,
  /// and then copies of the last, up to \p Filled rows. The samples lie in one
  /// share, and follow those of the last call. Allocates nothing for a set of
  /// single arrays or tables. False if a stop signal has ended the wait for
  /// them, after which it is of no further use.
  bool fetch(uint64_t First, uint64_t Real, uint64_t Filled, std::byte *Arena);

  /// Some rows that one of the threads has read.
  struct Read {
    unsigned Thread;
    Interval Time;
  };
  /// From now on, remembers the last \p Count of those.
  void keepReads(size_t Count);
  std::vector<Read> recentReads();

private:
  struct Slot {
    std::unique_ptr<std::byte[]> Bytes;
    /// Where each column's rows start.
    std::vector<std::byte *> Batches;
    uint64_t RowsDone = 0;
    /// That of the first row to fail.
    std::exception_ptr Failure;
    uint64_t FailedRow = 0;
  };

  uint64_t rowsIn(uint64_t Batch) const;
  bool hasWork() const;
  void work(unsigned Thread, const std::stop_token &Stop);
  void readHere(uint64_t First, uint64_t Real);
  bool copyAhead(uint64_t First, uint64_t Real);

  /// A copy, so that no thread outlives what it reads.
  Dataset Set;
  Stream Rows;
  /// The caller's.
  Cursor Own;
  std::vector<std::byte *> Targets;
  bool ReadsAhead = false;
  std::chrono::nanoseconds UsualTime{};
  /// The rows that a thread takes at a time.
  uint64_t Chunk;

  std::mutex Mutex;
  std::condition_variable_any RoomMade;
  std::condition_variable BatchDone;
  /// A ring, indexed by batch number, that holds the batches from Oldest on.
  std::vector<Slot> Slots;
  bool Started = false;
  uint64_t Oldest = 0;
  /// The first row that no thread has taken.
  uint64_t NextBatch = 0;
  uint64_t NextRow = 0;
  size_t MostReads = 0;
  std::deque<Read> Reads;
  std::optional<std::latch> Running;
  std::vector<std::jthread> Threads;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_PREFETCHER_H
