/// \file
/// Shares the groups of a kernel among threads.

#ifndef INGOT_RUNTIME_ENGINE_CPU_THREADPOOL_H
#define INGOT_RUNTIME_ENGINE_CPU_THREADPOOL_H

#include "runtime/abi/Kernel.h"
#include "runtime/engine/cpu/Affinity.h"
#include "runtime/engine/cpu/Pages.h"
#include "runtime/engine/cpu/Processor.h"
#include "runtime/engine/cpu/Waiters.h"

#include <atomic>
#include <cstdint>
#include <latch>
#include <thread>
#include <vector>

namespace ingot::runtime {

struct Launch {
  abi::CpuKernel Kernel = nullptr;
  void *const *Arguments = nullptr;
  int64_t Groups = 0;
  int64_t Grain = 1; ///< At least 1.
};

/// The groups of a launch are cut into one equal, contiguous part for each
/// thread. A thread starts on its own part, so that it meets the same memory
/// launch after launch, and then helps with the others. A launch is over when
/// its groups are done, whether or not every thread showed up.
class ThreadPool {
public:
  /// \p Threads counts the caller of run(). Each has its own scratch memory.
  /// Returns once all are running, so that none starts up during a step.
  ThreadPool(unsigned Threads, size_t ScratchBytes,
             Subnormals Small = Subnormals::Flushed);
  ThreadPool(const ThreadPool &) = delete;
  ThreadPool &operator=(const ThreadPool &) = delete;
  ~ThreadPool();

  /// What the workers hold.
  KernelFloatMode enterFloatMode() const { return KernelFloatMode(Small); }

  /// Runs every group once. The caller takes part, so it should hold the result
  /// of enterFloatMode(). One thread may call this at a time.
  void run(const Launch &Work);

private:
  /// Multiples of the grain cut a part into pieces. Taking pieces from Left is
  /// what admits a thread to a launch: only then may it read the other fields,
  /// which cannot change until it reports those pieces done. So a thread that
  /// wakes late simply joins whichever launch is current.
  struct alignas(CacheLine) Part {
    std::atomic<int64_t> Left = 0;
    int64_t Begin = 0;
    int64_t End = 0;
    int64_t EndPiece = 0; ///< End / Grain, rounded up.
    Launch Work;
  };

  void serve(size_t Thread);
  void work(size_t Thread);
  /// Runs pieces until the part has none left; returns the groups in them.
  static int64_t drain(Part &From, void *Scratch);
  void stop();

  alignas(CacheLine) std::atomic<uint64_t> Launches = 0;
  std::atomic<bool> Stopping = false;
  alignas(CacheLine) std::atomic<int64_t> GroupsLeft = 0;
  Subnormals Small;
  Waiters ForLaunch;
  Waiters ForEnd;
  Patience WorkerPatience;
  Patience CallerPatience;
  std::vector<Part> Parts;
  std::vector<Pages> Scratch;
  std::latch Running;
  std::vector<std::thread> Workers;
  Affinity Bindings;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CPU_THREADPOOL_H
