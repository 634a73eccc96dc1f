#include "runtime/engine/cpu/ThreadPool.h"

#include "runtime/support/Cores.h"
#include "runtime/support/Error.h"

#include <algorithm>
#include <system_error>

using namespace std::chrono_literals;

namespace ingot::runtime {

// A worker stays awake across the host's work between two steps, but soon
// offers its core to other processes. The caller never yields, since all work
// stops while it is away; if a worker has lost its core, the caller's sleep
// frees one. With more threads than cores, spinning only delays the rest.
static constexpr Patience Worker = {50us, 2000us};
static constexpr Patience Caller = {300us, 0us};
static constexpr Patience CrowdedWorker = {0us, 200us};
static constexpr Patience CrowdedCaller = {10us, 0us};

ThreadPool::ThreadPool(unsigned Threads, size_t ScratchBytes, Subnormals Small)
    : Small(Small), WorkerPatience(Worker), CallerPatience(Caller),
      Parts(Threads), Running(Threads) {
  if (Threads > usableCores()) {
    WorkerPatience = CrowdedWorker;
    CallerPatience = CrowdedCaller;
  }
  for (unsigned Thread = 0; Thread < Threads; ++Thread)
    Scratch.emplace_back(ScratchBytes, "a thread's scratch memory");
  Workers.reserve(Threads);
  try {
    for (unsigned Thread = 1; Thread < Threads; ++Thread)
      Workers.emplace_back([this, Thread] { serve(Thread); });
  } catch (const std::system_error &Failure) {
    stop();
    throw Error("cannot start {} threads: {}; ask for fewer with --threads",
                Threads, Failure.what());
  }
  Bindings = Affinity(Workers);
  Running.arrive_and_wait();
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  Stopping = true;
  ++Launches;
  ForLaunch.notify();
  for (std::thread &Thread : Workers)
    Thread.join();
}

void ThreadPool::run(const Launch &Work) {
  if (Work.Groups <= Work.Grain || Workers.empty()) {
    if (Work.Groups > 0)
      Work.Kernel(Work.Arguments, 0, Work.Groups, Scratch[0].bytes().data());
    return;
  }
  Bindings.followCaller();
  GroupsLeft.store(Work.Groups, std::memory_order_relaxed);
  auto Count = static_cast<int64_t>(Parts.size());
  int64_t Share = Work.Groups / Count;
  int64_t Extra = Work.Groups % Count;
  for (int64_t I = 0; I < Count && I < Work.Groups; ++I) {
    Part &Next = Parts[I];
    Next.Work = Work;
    Next.Begin = I * Share + std::min(I, Extra);
    Next.End = Next.Begin + Share + (I < Extra ? 1 : 0);
    Next.EndPiece = (Next.End - 1) / Work.Grain + 1;
    Next.Left.store(Next.EndPiece - Next.Begin / Work.Grain,
                    std::memory_order_release);
  }
  ++Launches;
  ForLaunch.notify();
  work(0);
  ForEnd.waitUntil(CallerPatience, [this] { return GroupsLeft == 0; });
}

void ThreadPool::serve(size_t Thread) {
  KernelFloatMode Mode = enterFloatMode();
  Running.count_down();
  for (uint64_t Seen = 0;;) {
    ForLaunch.waitUntil(WorkerPatience, [&] { return Launches != Seen; });
    Seen = Launches;
    if (Stopping)
      return;
    work(Thread);
  }
}

void ThreadPool::work(size_t Thread) {
  void *Own = Scratch[Thread].bytes().data();
  uint64_t Current = Launches.load(std::memory_order_relaxed);
  for (size_t I = 0; I < Parts.size(); ++I) {
    int64_t Done = drain(Parts[(Thread + I) % Parts.size()], Own);
    if (Done != 0 && GroupsLeft.fetch_sub(Done) == Done)
      return ForEnd.notify();
    // The next launch has begun, and this thread's own part comes first.
    if (Launches.load(std::memory_order_relaxed) != Current)
      return;
  }
}

int64_t ThreadPool::drain(Part &From, void *Scratch) {
  int64_t Done = 0;
  int64_t Left = From.Left.load(std::memory_order_relaxed);
  while (Left > 0) {
    // Long runs first, for few calls; single pieces last, to finish together.
    int64_t Take = std::max<int64_t>(1, Left / 4);
    if (!From.Left.compare_exchange_weak(Left, Left - Take,
                                         std::memory_order_acquire,
                                         std::memory_order_relaxed))
      continue;
    const Launch &Work = From.Work;
    int64_t Piece = From.EndPiece - Left;
    int64_t Begin = std::max(From.Begin, Piece * Work.Grain);
    int64_t End = std::min(From.End, (Piece + Take) * Work.Grain);
    Work.Kernel(Work.Arguments, Begin, End, Scratch);
    Done += End - Begin;
    Left = From.Left.load(std::memory_order_relaxed);
  }
  return Done;
}

} // namespace ingot::runtime
