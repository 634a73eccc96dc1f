#include "runtime/engine/replicas/Launcher.h"

#include "runtime/engine/replicas/Minder.h"
#include "runtime/support/Error.h"
#include "runtime/support/StopSignals.h"
#include "runtime/support/Text.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace ingot::runtime {

/// The requests to stop that this process heeds, and \p Others.
static sigset_t stopsAnd(std::initializer_list<int> Others) {
  sigset_t Set;
  ::sigemptyset(&Set);
  for (int Signal : StopRequests)
    if (!isWaived(Signal))
      ::sigaddset(&Set, Signal);
  for (int Signal : Others)
    ::sigaddset(&Set, Signal);
  return Set;
}

/// Each gives way to a value that the user has set. Open MPI 5 starts jobs
/// through PRRTE, which takes its own names before those of version 4.
static void chooseMpirunDefaults() {
  for (auto [Name, Value] : {
           // Stay on this host, even inside a scheduler's allocation.
           std::pair("OMPI_MCA_plm", "isolated"),
           {"PRTE_MCA_plm", "ssh"},
           {"OMPI_MCA_ras", "^slurm,gridengine"},
           {"PRTE_MCA_ras", "^slurm,gridengine,pbs,lsf"},
           // PRRTE refuses to keep to that interface.
           {"OMPI_MCA_oob_tcp_if_include", "lo"},
           // With no other host, it needs no ssh.
           {"PRTE_MCA_plm_ssh_agent", "/bin/false"},
           {"OMPI_MCA_pml", "ob1"},
           {"OMPI_MCA_btl", "self,vader"},
           // mpirun kills only once the job has failed, so it need not wait.
           {"OMPI_MCA_odls_base_sigkill_timeout", "0"},
           {"OMPI_MCA_orte_execute_quiet", "1"},
           {"PRTE_MCA_prte_execute_quiet", "1"},
       })
    ::setenv(Name, Value, 0);
  // Version 4 shares one folder among a user's jobs, and one that ends removes
  // it under one that starts.
  std::error_code Failure;
  std::filesystem::path Own =
      std::filesystem::temp_directory_path(Failure) /
      fmt::format("ingot-mpi.{}.{}", ::getuid(), ::getpid());
  if (!Failure && !std::getenv("OMPI_MCA_orte_tmpdir_base"))
    ::setenv("OMPI_MCA_orte_top_session_dir", Own.c_str(), 0);
}

[[noreturn]] static void becomeMpirun(std::vector<std::string> Words,
                                      pid_t Launcher) {
  // mpirun passes SIGUSR1 on, and kills its job after most other signals, or
  // once its output is closed. So it leaves the terminal's group, and blocks
  // them in case every process is sent one.
  ::setpgid(0, 0);
  sigset_t Stops = stopsAnd({SIGHUP, SIGPIPE, SIGTTOU});
  ::sigdelset(&Stops, SIGUSR1);
  ::sigprocmask(SIG_SETMASK, &Stops, nullptr);
  ::prctl(PR_SET_PDEATHSIG, SIGUSR1);
  if (::getppid() != Launcher)
    ::_exit(1);

  chooseMpirunDefaults();
  std::vector<char *> Pointers;
  Pointers.reserve(Words.size() + 1);
  for (std::string &Word : Words)
    Pointers.push_back(Word.data());
  Pointers.push_back(nullptr);
  ::execvp(Pointers.front(), Pointers.data());
  reportError(fmt::format(
      "several replicas need Open MPI's mpirun, which cannot be run: {}\n  "
      "install it (on Debian, openmpi-bin), or build with -D replicas=1",
      std::generic_category().message(errno)));
  ::_exit(1);
}

static std::set<pid_t> children() {
  std::ifstream List(fmt::format("/proc/self/task/{}/children", ::getpid()));
  std::set<pid_t> Found;
  for (pid_t Child = 0; List >> Child;)
    Found.insert(Child);
  return Found;
}

/// Passes on \p Signals until \p Mpirun ends, and returns its wait status. Sets
/// \p Stop to a signal that asked the job to stop.
static int supervise(pid_t Mpirun, const sigset_t &Signals, int &Stop) {
  int Status = 0;
  while (::waitpid(Mpirun, &Status, WNOHANG) == 0) {
    const timespec Second = {1, 0};
    int Signal = ::sigtimedwait(&Signals, nullptr, &Second);
    if (Signal == SIGTSTP) {
      ::kill(Mpirun, SIGTSTP);
      (void)std::raise(SIGSTOP);
      ::kill(Mpirun, SIGCONT);
    } else if (Signal > 0 && Signal != SIGCHLD && Stop == 0) {
      Stop = Signal;
    }
    // Again and again, since mpirun drops it while it has no replica yet.
    if (Stop != 0 && Signal != SIGCHLD)
      ::kill(Mpirun, SIGUSR1);
  }
  return Status;
}

int launchReplicas(unsigned Count, std::span<const char *const> Arguments) {
  std::vector<std::string> Words = {
      "mpirun",
      "--allow-run-as-root",
      "--oversubscribe",
      "--bind-to",
      "none",
      "--stdin",
      "none",
      "-n",
      std::to_string(Count),
      std::filesystem::read_symlink("/proc/self/exe")};
  Words.insert(Words.end(), Arguments.begin() + 1, Arguments.end());

  sigset_t Signals = stopsAnd({SIGTSTP, SIGCHLD});
  (void)std::signal(SIGCHLD, SIG_DFL);
  ::sigprocmask(SIG_BLOCK, &Signals, nullptr);
  // Replicas that outlive mpirun become this process's children.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::set<pid_t> Inherited = children();
  askForMinders();
  pid_t Launcher = ::getpid();
  pid_t Mpirun = ::fork();
  if (Mpirun < 0)
    throw Error("cannot start the replicas: {}",
                std::generic_category().message(errno));
  if (Mpirun == 0)
    becomeMpirun(std::move(Words), Launcher);

  int Stop = 0;
  int Status = supervise(Mpirun, Signals, Stop);
  // So do the children of those, as they end.
  for (bool Found = true; std::exchange(Found, false);)
    for (pid_t Child : children())
      if (!Inherited.contains(Child) && ::kill(Child, SIGKILL) == 0)
        Found = ::waitpid(Child, nullptr, 0) == Child;

  // mpirun reports a replica's signal as a shell does.
  int Code = WIFEXITED(Status) ? WEXITSTATUS(Status) : 128 + WTERMSIG(Status);
  if (Code == 0)
    Code = takeReportedStatus();
  if (Code <= 2)
    return Code;
  if (Code <= 128 || Code >= 128 + NSIG)
    throw Error("the replicas failed: mpirun ended with status {}", Code);
  int Signal = Code - 128;
  // The replicas have saved, or training had not begun.
  if (std::ranges::count(StopRequests, Signal) != 0)
    return 128 + (Stop != 0 ? Stop : Signal);
  throw Error("{} {}, so the job stops",
              WIFEXITED(Status) ? "a replica" : "mpirun", describeKill(Signal));
}

} // namespace ingot::runtime
