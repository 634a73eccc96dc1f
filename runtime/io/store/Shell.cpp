#include "runtime/io/store/Shell.h"

#include "runtime/io/store/Settings.h"
#include "runtime/io/store/Workers.h"
#include "runtime/support/Error.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

using namespace std::chrono;

namespace ingot::runtime {
namespace {

/// A shell whose output goes to a pipe. It is killed if it outlives this.
class Child {
public:
  Child(std::string Command, const std::string &Name);
  Child(const Child &) = delete;
  Child &operator=(const Child &) = delete;
  ~Child();

  /// Adds what it has printed. False if that is nothing.
  bool read(std::string &Text) const;
  /// Its wait status, once it has ended.
  std::optional<int> reap();

private:
  pid_t Id = 0;
  int Output = -1;
};

} // namespace

Child::Child(std::string Command, const std::string &Name) {
  auto Fail = [&](int Cause) {
    throw Error("cannot run {}: {}", Name,
                std::generic_category().message(Cause));
  };
  std::array<int, 2> Pipe{};
  if (::pipe2(Pipe.data(), O_CLOEXEC) != 0)
    Fail(errno);
  posix_spawn_file_actions_t Actions;
  ::posix_spawn_file_actions_init(&Actions);
  ::posix_spawn_file_actions_adddup2(&Actions, Pipe[1], STDOUT_FILENO);
  std::string Shell = "/bin/sh", Flag = "-c";
  std::array<char *, 4> Words = {Shell.data(), Flag.data(), Command.data()};
  int Cause =
      ::posix_spawn(&Id, Words[0], &Actions, nullptr, Words.data(), environ);
  ::posix_spawn_file_actions_destroy(&Actions);
  ::close(Pipe[1]);
  Output = Pipe[0];
  if (Cause != 0) {
    ::close(Output);
    Fail(Cause);
  }
}

Child::~Child() {
  ::close(Output);
  if (Id != 0 && ::kill(Id, SIGKILL) == 0)
    ::waitpid(Id, nullptr, 0);
}

bool Child::read(std::string &Text) const {
  pollfd Ready = {Output, POLLIN, 0};
  if (::poll(&Ready, 1, 0) <= 0)
    return false;
  std::array<char, 4096> Piece{};
  ssize_t Got = ::read(Output, Piece.data(), Piece.size());
  if (Got > 0)
    Text.append(Piece.data(), Got);
  return Got > 0;
}

std::optional<int> Child::reap() {
  // Where SIGCHLD is ignored the status is lost, and the output must tell.
  int Status = 0;
  if (::waitpid(Id, &Status, WNOHANG) == 0)
    return std::nullopt;
  Id = 0;
  return Status;
}

std::string readCommand(const std::string &Command, const std::string &Name,
                        size_t Most) {
  seconds Patience = storeTimeout();
  steady_clock::time_point Deadline = steady_clock::now() + Patience;
  Child Shell(Command, Name);
  std::string Text;
  // The pipe's end is no sign, since the command may leave an agent running.
  for (;; pauseFor(5ms)) {
    std::optional<int> Status = Shell.reap();
    while (Shell.read(Text))
      if (Text.size() > Most)
        throw Error("{} prints more than {} bytes", Name, Most);
    if (Status == 0)
      return Text;
    if (Status && WIFEXITED(*Status))
      throw Error("{} ends with status {}", Name, WEXITSTATUS(*Status));
    if (Status)
      throw Error("{} is killed by signal {}", Name, WTERMSIG(*Status));
    if (steady_clock::now() > Deadline)
      throw Error("{} has not ended after {} s; INGOT_STORE_TIMEOUT allows "
                  "more time",
                  Name, Patience.count());
  }
}

} // namespace ingot::runtime
