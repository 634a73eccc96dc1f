/// \file
/// The entry point of every compiled model.

#include "runtime/abi/Kernel.h"
#include "runtime/cli/CommandLine.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <string_view>

extern "C" const ingot::abi::Image IngotImage;

/// Data files are mapped, so this is how a failed read shows.
static void reportLostFile(int) {
  constexpr std::string_view Message =
      "\nerror: a file in use was truncated or can no longer be read\n";
  [[maybe_unused]] ssize_t Written =
      ::write(STDERR_FILENO, Message.data(), Message.size());
  ::_exit(1);
}

/// If a standard stream is closed, the next file opened would take its place,
/// and progress would land in it.
static void reserveStandardStreams() {
  for (int Stream = STDIN_FILENO; Stream <= STDERR_FILENO; ++Stream)
    if (::fcntl(Stream, F_GETFD) < 0)
      ::open("/dev/null", O_RDWR);
}

int main(int Count, char **Arguments) {
  reserveStandardStreams();
  // A closed pipe and a file size limit become ordinary write errors.
  (void)std::signal(SIGPIPE, SIG_IGN);
  (void)std::signal(SIGXFSZ, SIG_IGN);
  (void)std::signal(SIGBUS, reportLostFile);
  return ingot::runtime::runCommandLine(
      IngotImage, {Arguments, static_cast<size_t>(Count)});
}
