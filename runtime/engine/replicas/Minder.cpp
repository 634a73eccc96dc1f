#include "runtime/engine/replicas/Minder.h"

#include "runtime/support/Error.h"
#include "runtime/support/StopSignals.h"
#include "runtime/support/Text.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

namespace ingot::runtime {

static constexpr const char *LauncherVariable = "INGOT_LAUNCHER";

/// It carries a status to the launcher. Any other process would ignore it.
static sigset_t statusSignal() {
  sigset_t Set;
  ::sigemptyset(&Set);
  ::sigaddset(&Set, SIGURG);
  return Set;
}

int reportStatus(int Status) {
  const char *Text = std::getenv(LauncherVariable);
  pid_t Launcher = Text ? parseNumber<pid_t>(Text).value_or(0) : 0;
  return Status != 0 && Launcher > 0 &&
                 ::sigqueue(Launcher, SIGURG, {.sival_int = Status}) == 0
             ? 0
             : Status;
}

int takeReportedStatus() {
  sigset_t Wanted = statusSignal();
  siginfo_t Sent{};
  const timespec Now{};
  return ::sigtimedwait(&Wanted, &Sent, &Now) > 0 && Sent.si_code == SI_QUEUE
             ? Sent.si_value.sival_int
             : 0;
}

void askForMinders() {
  sigset_t Held = statusSignal();
  ::sigprocmask(SIG_BLOCK, &Held, nullptr);
  ::setenv(LauncherVariable, std::to_string(::getpid()).c_str(), 1);
}

/// A rank times NSIG, plus a signal. It comes as the value of a SIGRTMIN.
static std::atomic<int> &news() {
  static constinit std::atomic<int> Killed = 0;
  return Killed;
}

std::string describeKill(int Signal) {
  return fmt::format("was killed by signal {}{}", Signal,
                     Signal == SIGKILL ? " (perhaps for lack of memory)" : "");
}

std::optional<std::string> findKilledReplica() {
  int Killed = news();
  if (Killed == 0)
    return std::nullopt;
  return fmt::format("replica {} {}", Killed / NSIG,
                     describeKill(Killed % NSIG));
}

/// False for a process that has ended, even if nobody has waited for it.
static bool isRunning(pid_t Id) {
  std::error_code Gone;
  return !std::filesystem::read_symlink(fmt::format("/proc/{}/exe", Id), Gone)
              .empty();
}

/// Among the other children of mpirun.
static std::optional<pid_t> findFirstReplica() {
  std::error_code Gone;
  for (const auto &Thread : std::filesystem::directory_iterator(
           fmt::format("/proc/{}/task", ::getppid()), Gone)) {
    std::ifstream Children(Thread.path() / "children");
    for (pid_t Child = 0; Children >> Child;) {
      std::ifstream Variables(fmt::format("/proc/{}/environ", Child));
      for (std::string Next; std::getline(Variables, Next, '\0');)
        if (Next == "OMPI_COMM_WORLD_RANK=0")
          return Child;
    }
  }
  return std::nullopt;
}

[[noreturn]] static void mind(pid_t Replica, unsigned Rank,
                              const sigset_t &Signals) {
  int Status = 0;
  while (::waitpid(Replica, &Status, WNOHANG) == 0)
    if (int Signal = ::sigwaitinfo(&Signals, nullptr);
        Signal > 0 && Signal != SIGCHLD)
      ::kill(Replica, Signal);
  if (WIFEXITED(Status))
    ::_exit(WEXITSTATUS(Status));

  // A request to stop kills a replica only before there is anything to save.
  int Signal = WTERMSIG(Status);
  std::optional<pid_t> First = findFirstReplica();
  if (First && std::ranges::count(StopRequests, Signal) == 0 &&
      ::sigqueue(*First, SIGRTMIN,
                 {.sival_int = static_cast<int>(Rank) * NSIG + Signal}) == 0) {
    // The first replica ends the job, and this process with it.
    while (isRunning(*First))
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    ::_exit(1);
  }
  ::_exit(128 + Signal);
}

void enterUnderMinder(unsigned Rank) {
  const char *Launcher = std::getenv(LauncherVariable);
  if (!Launcher)
    return;
  // mpirun hears of its launcher's death, but drops that until it has a job.
  if (!isRunning(parseNumber<pid_t>(Launcher).value_or(0)))
    throw Error("the command that started this replica has been killed");
  if (Rank == 0) {
    struct sigaction Action{};
    Action.sa_sigaction = [](int, siginfo_t *Sent, void *) {
      news() = Sent->si_value.sival_int;
    };
    Action.sa_flags = SA_SIGINFO | SA_RESTART;
    ::sigaction(SIGRTMIN, &Action, nullptr);
    return;
  }

  sigset_t Signals, Usual;
  ::sigemptyset(&Signals);
  ::sigaddset(&Signals, SIGCHLD);
  for (int Signal : StopRequests)
    ::sigaddset(&Signals, Signal);
  ::sigprocmask(SIG_BLOCK, &Signals, &Usual);
  pid_t Minder = ::getpid();
  // If it cannot fork, the replica does without.
  pid_t Replica = ::fork();
  if (Replica > 0)
    mind(Replica, Rank, Signals);
  if (Replica == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != Minder)
      ::_exit(1);
  }
  ::sigprocmask(SIG_SETMASK, &Usual, nullptr);
}

} // namespace ingot::runtime
