/// \file
/// A library to preload, which makes something go wrong at a chosen moment.
///
/// MISHAP is "COUNT SIGNAL FOLDER". Before the process changes a file under
/// FOLDER for the COUNT-th time, it gets that signal. With the signal 0, the
/// disk is full from then on.

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

/// Counts a change to \p Path, and gives whether the disk is full.
static bool changes(std::string_view Path) {
  static std::atomic<long> Count = 0;
  char *Rest = std::getenv("MISHAP");
  if (!Rest)
    return false;
  long Due = std::strtol(Rest, &Rest, 10);
  auto Signal = static_cast<int>(std::strtol(Rest, &Rest, 10));
  if (!Path.starts_with(Rest + 1))
    return false;
  if (++Count == Due && Signal != 0)
    (void)std::raise(Signal);
  return Count >= Due && Signal == 0;
}

template <typename Function>
static Function *next(const char *Name) {
  return reinterpret_cast<Function *>(::dlsym(RTLD_NEXT, Name));
}

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

ssize_t write(int Descriptor, const void *Bytes, size_t Size) {
  std::array<char, PATH_MAX> Path{};
  if (Descriptor > STDERR_FILENO &&
      ::readlink(("/proc/self/fd/" + std::to_string(Descriptor)).c_str(),
                 Path.data(), Path.size() - 1) > 0 &&
      changes(Path.data())) {
    errno = ENOSPC;
    return -1;
  }
  return next<decltype(write)>("write")(Descriptor, Bytes, Size);
}

int rename(const char *From, const char *To) noexcept {
  changes(To);
  return next<decltype(rename)>("rename")(From, To);
}

int remove(const char *Path) noexcept {
  if (::access(Path, F_OK) == 0)
    changes(Path);
  return next<decltype(remove)>("remove")(Path);
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
