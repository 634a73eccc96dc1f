#include "runtime/engine/replicas/MpiJob.h"

#include "runtime/engine/cpu/Processor.h"
#include "runtime/engine/replicas/Minder.h"
#include "runtime/engine/replicas/Starter.h"
#include "runtime/engine/replicas/Transfers.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

using namespace std::chrono_literals;

namespace ingot::runtime {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Why the job must end, and then zeros.
using LossText = std::array<char, 2048>;

constexpr int RelayTag = 1;
constexpr int HeartbeatTag = 2;
constexpr int LossTag = 3;
constexpr int RescueTag = 4;

/// How often the watcher wakes while collectives run, and at least otherwise.
constexpr Seconds BusyPeriod = 1ms;
constexpr Seconds IdlePeriod = 100ms;
/// Starting and ending MPI get this long even under a short timeout.
constexpr Seconds LeastForSetUp = 60s;
/// A replica that has reported a loss waits no longer for the first's answer.
constexpr Seconds LongestForAnswer = 10s;

/// Leaves out long gaps between readings, in which the whole job was probably
/// suspended.
class Stopwatch {
public:
  Seconds read() {
    Clock::time_point Now = Clock::now();
    Total += std::min<Seconds>(Now - std::exchange(Last, Now), 3 * IdlePeriod);
    return Total;
  }

private:
  Clock::time_point Last = Clock::now();
  Seconds Total{};
};

/// Polls briskly while an answer is likely, and then leaves the core to others.
void pauseAfter(Seconds Waited) {
  if (Waited < 100us)
    relax();
  else if (Waited < 5ms)
    std::this_thread::yield();
  else
    std::this_thread::sleep_for(Waited < 100ms ? 50us : 1000us);
}

/// Each gives way to a value that the user has set.
void chooseMpiDefaults() {
  // Any other algorithm has some replicas send the whole buffer, or more.
  ::setenv("OMPI_MCA_coll_libnbc_iallreduce_algorithm", "1", 0);
  // A poll between two kernels must not give up the core.
  ::setenv("OMPI_MCA_mpi_yield_when_idle", "0", 0);
  // A message of a piece goes without a handshake, whose answer would queue
  // behind the other pieces' bytes and leave the link idle.
  std::string Message = fmt::to_string(Transfers::PieceBytes / 2 + 4096);
  for (const char *Limit :
       {"OMPI_MCA_btl_tcp_eager_limit", "OMPI_MCA_btl_tcp_rndv_eager_limit",
        "OMPI_MCA_btl_tcp_max_send_size"})
    ::setenv(Limit, Message.c_str(), 0);
  // Containers forbid reading another process's memory. Versions 4 and 5 each
  // have a name for that.
  ::setenv("OMPI_MCA_btl_vader_single_copy_mechanism", "none", 0);
  ::setenv("OMPI_MCA_smsc", "^cma", 0);
}

class Engine final : public MpiJob {
public:
  explicit Engine(Seconds Timeout)
      : Timeout(Timeout), Period(std::min(IdlePeriod, Timeout / 16)),
        Watcher([this] { watch(); }) {
    std::scoped_lock Guard(MpiLock);
    int Provided = 0;
    Mpi.InitThread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &Provided);
    Here.Rank = ask(Mpi.CommRank, Mpi.World);
    Here.Size = ask(Mpi.CommSize, Mpi.World);
    MPI_Comm Group = nullptr;
    Mpi.CommSplitType(Mpi.World, MPI_COMM_TYPE_SHARED, 0, Mpi.NoInfo, &Group);
    Here.LocalRank = ask(Mpi.CommRank, Group);
    Here.LocalSize = ask(Mpi.CommSize, Group);
    Mpi.CommDup(Mpi.World, &Group);
    Steps.emplace(Mpi, Group, Here);
    Heard = true;
    Joined = true;
  }

  ~Engine() override {
    signalWatcher(Stopping);
    Watcher.join();
  }

  const Place &place() const override { return Here; }
  Seconds timeout() const override { return Timeout; }

  void broadcast(std::span<std::byte> Bytes) override {
    exchange(Mpi.Ibcast, Bytes.data(), Bytes.size(), Mpi.Byte, 0);
    // A slow replica would otherwise buffer all that the first runs ahead by.
    Unacknowledged += Bytes.size();
    if (Unacknowledged >= 4 * Transfers::PieceBytes) {
      Unacknowledged = 0;
      barrier();
    }
  }

  void allGather(std::span<const std::byte> Own,
                 std::span<std::byte> All) override {
    exchange(Mpi.Iallgather, Own.data(), Own.size(), Mpi.Byte, All.data(),
             Own.size(), Mpi.Byte);
  }

  // This precedes every step, so it takes two trees and not the long ring.
  bool anyone(bool Yes) override {
    int64_t Own = Yes ? 1 : 0;
    int64_t Count = 0;
    exchange(Mpi.Ireduce, &Own, &Count, 1, Mpi.Int64, Mpi.Sum, 0);
    exchange(Mpi.Ibcast, &Count, 1, Mpi.Int64, 0);
    return Count != 0;
  }

  void relay(unsigned From, unsigned To, std::span<std::byte> Bytes) override {
    // The sender waits its turn, or the other would buffer a whole share.
    if (Here.Rank == From)
      exchange(Mpi.Issend, Bytes.data(), Bytes.size(), Mpi.Byte, To, RelayTag);
    else if (Here.Rank == To)
      exchange(Mpi.Irecv, Bytes.data(), Bytes.size(), Mpi.Byte, From, RelayTag);
  }

  void start(const HostCollective &Work) override {
    {
      std::scoped_lock Guard(MpiLock);
      Steps->add(Work);
      poll();
    }
    if (!Busy)
      signalWatcher(Busy);
  }

  void progress() override {
    if (std::unique_lock Guard(MpiLock, std::try_to_lock); Guard)
      poll();
  }

  void wait(size_t Spared) override {
    for (Stopwatch Idle;;) {
      {
        std::scoped_lock Guard(MpiLock);
        if (poll())
          Idle = {};
        if (size_t Running = Steps->running(); Running <= Spared) {
          if (Running == 0)
            Busy = false;
          return;
        }
      }
      Seconds Waited = Idle.read();
      // A little later than a watcher, which can name the silent replica.
      if (Waited > Timeout + 12 * Period)
        lose(fmt::format("a collective timed out after {} s: another replica "
                         "is stuck or far behind; --timeout allows more time",
                         Timeout.count()));
      rescueIfLost();
      pauseAfter(Waited);
    }
  }

  void leave() override {
    barrier();
    std::scoped_lock Guard(MpiLock);
    Heard = true;
    Joined = false;
    Mpi.Finalize();
  }

  [[noreturn]] void abort(std::string_view Message) override {
    end(1, Message);
  }

  [[noreturn]] void fail(int Status, std::string_view Message) override {
    deferToFirst(Here.Rank, Timeout / 2);
    if (isFirst() || !IsTraining)
      end(Status, Message);
    // The watcher ends this replica, unless the first does.
    for (lose(Message);;)
      std::this_thread::sleep_for(Period);
  }

  void setLastWords(const std::string &Text) override {
    std::scoped_lock Guard(LossLock);
    LastWords = Text;
    IsTraining = true;
  }

  void setRescue(const std::function<void()> &Given) override {
    Rescue = Given;
    CanRescue = static_cast<bool>(Rescue);
  }

private:
  static unsigned ask(int (*Query)(MPI_Comm, int *), MPI_Comm Group) {
    int Answer = 0;
    Query(Group, &Answer);
    return Answer;
  }

  /// Makes a non-blocking call on all replicas, and waits for it.
  template <typename Function, typename... Values>
  void exchange(Function Call, Values... Arguments) {
    MPI_Request Request = nullptr;
    std::unique_lock Guard(MpiLock);
    Call(Arguments..., Mpi.World, &Request);
    for (Stopwatch Waited; !Mpi.isDone(Request); poll()) {
      Guard.unlock();
      rescueIfLost();
      pauseAfter(Waited.read());
      Guard.lock();
    }
  }

  /// Needs MpiLock. True if a step's collective has got further.
  bool poll() {
    if (Clock::time_point Now = Clock::now(); Now - LastBeat >= Period) {
      LastBeat = Now;
      beat();
    }
    return Steps->advance();
  }

  int watchedRank() const { return (Here.Rank + Here.Size - 1) % Here.Size; }

  /// \p Bytes must last as long as the job.
  void post(int Rank, int Tag, std::span<const char> Bytes = {}) {
    MPI_Request Request = nullptr;
    Mpi.Isend(Bytes.data(), Bytes.size(), Mpi.Byte, Rank, Tag, Mpi.World,
              &Request);
    Mpi.RequestFree(&Request);
  }

  /// Takes all such messages that have come, and leaves the last in \p Bytes.
  bool collect(int Rank, int Tag, std::span<char> Bytes = {}) {
    for (bool Any = false;; Any = true) {
      int Found = 0;
      Mpi.Iprobe(Rank, Tag, Mpi.World, &Found, MPI_STATUS_IGNORE);
      if (Found == 0)
        return Any;
      Mpi.Recv(Bytes.data(), Bytes.size(), Mpi.Byte, Rank, Tag, Mpi.World,
               MPI_STATUS_IGNORE);
    }
  }

  void beat() {
    if (!IsLost) {
      post((Here.Rank + 1) % Here.Size, HeartbeatTag);
      if (collect(watchedRank(), HeartbeatTag))
        Heard = true;
      if (LossText Text{}; isFirst() && collect(MPI_ANY_SOURCE, LossTag, Text))
        lose(Text.data());
    } else if (isFirst()) {
      for (unsigned Rank = 1; Rank < Here.Size; ++Rank)
        post(Rank, RescueTag);
    } else {
      if (!std::exchange(HasReported, true))
        post(0, LossTag, Loss);
      if (collect(0, RescueTag))
        Heard = true;
    }
    // Until it reports a loss itself, a replica only needs to know of one.
    if (!isFirst() && !IsLost && collect(0, RescueTag))
      lose("another replica is lost");
  }

  /// Notes why the job cannot go on. Any thread may call it, and the first
  /// reason holds.
  void lose(std::string_view Why) {
    std::scoped_lock Guard(LossLock);
    if (IsLost)
      return;
    attribute(Why).copy(Loss.data(), Loss.size() - 1);
    Heard = true;
    IsLost = true;
  }

  std::string attribute(std::string_view Message) const {
    return !Joined || isFirst()
               ? std::string(Message)
               : fmt::format("on replica {}: {}", Here.Rank, Message);
  }

  /// The replica's own thread calls this wherever it waits, with no lock.
  void rescueIfLost() {
    if (!IsLost || !Rescue)
      return;
    IsRescuing = true;
    std::string Message = Loss.data();
    try {
      Rescue();
    } catch (const std::exception &Failure) {
      Message += fmt::format("\n  {}", Failure.what());
    }
    endWith(1, Message);
  }

  void signalWatcher(std::atomic<bool> &Flag) {
    {
      std::scoped_lock Guard(WakeLock);
      Flag = true;
    }
    Wake.notify_one();
  }

  /// False once the watcher is to stop.
  bool doze() {
    std::unique_lock Guard(WakeLock);
    if (!Busy)
      Wake.wait_for(Guard, Period, [this] { return Busy || Stopping; });
    if (Busy)
      Wake.wait_for(Guard, BusyPeriod, [this] { return Stopping.load(); });
    return !Stopping;
  }

  // It never waits for MpiLock, so it notices a call that hangs too.
  void watch() {
    for (Stopwatch Silence; doze();) {
      if (std::unique_lock Guard(MpiLock, std::try_to_lock); Guard && Joined)
        poll();
      bool Watching = Joined;
      if (Heard.exchange(false))
        Silence = {};
      if (std::optional<std::string> Killed = findKilledReplica())
        lose(*Killed);
      if (IsLost) {
        // The first replica may be in a long step, and then in a long save.
        Seconds Grace =
            isFirst() ? Timeout : std::min(Timeout, LongestForAnswer);
        if (!IsRescuing &&
            (!Watching || (isFirst() && !CanRescue) || Silence.read() > Grace))
          endWith(1, Loss.data());
        continue;
      }
      Seconds Limit = Watching ? Timeout : std::max(Timeout, LeastForSetUp);
      if (Silence.read() <= Limit)
        continue;
      std::string Why = fmt::format(
          "{} has not answered for {} s: it is frozen, gone or cut off",
          Watching ? fmt::format("replica {}", watchedRank()) : "a replica",
          Limit.count());
      if (!Watching || watchedRank() == 0)
        abort(Why);
      lose(Why);
    }
  }

  [[noreturn]] void end(int Status, std::string_view Message) {
    endWith(Status, attribute(Message));
  }

  [[noreturn]] void endWith(int Status, std::string Message) {
    // Whatever hangs from here on, the process ends.
    ::alarm(10);
    std::scoped_lock Once(AbortLock);
    if (std::scoped_lock Guard(LossLock); !LastWords.empty())
      Message += "\n  " + LastWords;
    reportError(Message);
    if (Joined && MpiLock.try_lock_for(1s))
      Mpi.Abort(Mpi.World, Status);
    std::_Exit(Status);
  }

  MpiApi Mpi;
  Seconds Timeout;
  /// Between signs of life.
  Seconds Period;
  Place Here;
  size_t Unacknowledged = 0;

  /// Held for every call of MPI, and for the two below.
  std::timed_mutex MpiLock;
  std::optional<Transfers> Steps;
  Clock::time_point LastBeat;

  std::atomic<bool> Joined = false;
  std::atomic<bool> Heard = false;
  std::atomic<bool> Busy = false;
  std::atomic<bool> Stopping = false;
  std::mutex WakeLock;
  std::condition_variable Wake;

  std::mutex AbortLock;

  /// Held for writing the next two.
  std::mutex LossLock;
  std::string LastWords;
  LossText Loss{};
  /// Only the replica's own thread uses it.
  std::function<void()> Rescue;
  bool HasReported = false;
  std::atomic<bool> IsTraining = false;
  std::atomic<bool> IsLost = false;
  std::atomic<bool> CanRescue = false;
  std::atomic<bool> IsRescuing = false;

  std::thread Watcher;
};

} // namespace

std::unique_ptr<MpiJob> joinJob(Seconds Timeout) {
  chooseMpiDefaults();
  return std::make_unique<Engine>(Timeout);
}

} // namespace ingot::runtime
