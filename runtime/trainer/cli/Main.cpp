/// \file
/// The entry point of every compiled model.

#include "runtime/abi/Kernel.h"
#include "runtime/engine/replicas/Starter.h"
#include "runtime/support/LostPages.h"
#include "runtime/support/StopSignals.h"
#include "runtime/trainer/cli/CommandLine.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

extern "C" const ingot::abi::Image IngotImage;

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
  ingot::runtime::LostPages::watch();
  // It runs after those of libraries and profilers, which register later.
  static int Signal = 0;
  (void)std::atexit([] {
    if (Signal != 0)
      ingot::runtime::dieOf(Signal);
  });
  int Status = ingot::runtime::runCommandLine(
      IngotImage, {Arguments, static_cast<size_t>(Count)});
  // mpirun and srun would report a replica that a signal ends as a crash.
  if (Status > 128 && !ingot::runtime::findStarter())
    Signal = Status - 128;
  return Status;
}
