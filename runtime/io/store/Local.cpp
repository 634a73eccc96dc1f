#include "runtime/io/store/Local.h"

#include "runtime/support/Error.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <system_error>
#include <thread>

using namespace std::chrono;

namespace ingot::runtime {

static nanoseconds sinceEpoch(const timespec &Time) {
  return seconds(Time.tv_sec) + nanoseconds(Time.tv_nsec);
}

/// No program can set the time of the last change, as it can that of the last
/// write.
static std::string versionOf(const struct stat &Status) {
  if (!S_ISREG(Status.st_mode))
    return "";
  return fmt::format("{}-{}-{}-{}", Status.st_ino, Status.st_size,
                     sinceEpoch(Status.st_mtim).count(),
                     sinceEpoch(Status.st_ctim).count());
}

/// File times move in ticks, and a second write within a tick would leave the
/// version as it is. So nothing is read until that tick is over.
static void outwaitTick(const struct stat &Status) {
  nanoseconds Tick = Status.st_ctim.tv_nsec == 0 ? 2s : 20ms;
  nanoseconds Age =
      system_clock::now().time_since_epoch() - sinceEpoch(Status.st_ctim);
  if (Age >= 0s && Age < Tick)
    std::this_thread::sleep_for(Tick - Age);
}

static Object describe(const std::string &Path, const struct stat &Status) {
  if (!S_ISREG(Status.st_mode))
    return {Path, 0, "", nullptr};
  outwaitTick(Status);
  return {Path, static_cast<uint64_t>(Status.st_size), versionOf(Status),
          nullptr};
}

[[noreturn]] static void failToOpen(const std::string &Path) {
  std::string Cause = std::generic_category().message(errno);
  throw Error("cannot open '{}': {}", Path, Cause);
}

std::vector<Object> findFiles(const std::string &Pattern) {
  struct stat Status{};
  if (::stat(Pattern.c_str(), &Status) == 0) {
    if (S_ISDIR(Status.st_mode))
      throw Error("'{}' is a folder, not a file", Pattern);
    return {describe(Pattern, Status)};
  }
  if (Pattern.find_first_of(Wildcards) == std::string::npos) {
    if (errno != ENOENT && errno != ENOTDIR)
      failToOpen(Pattern);
    return {};
  }

  glob_t Matches{};
  std::unique_ptr<glob_t, void (*)(glob_t *)> Free(&Matches, ::globfree);
  auto IsFatal = [](const char *, int Cause) -> int {
    return Cause != ENOENT && Cause != ENOTDIR;
  };
  int Outcome = ::glob(Pattern.c_str(), GLOB_NOSORT, IsFatal, &Matches);
  if (Outcome != 0 && Outcome != GLOB_NOMATCH)
    throw Error("cannot list a folder of '{}'; check its permissions", Pattern);
  std::vector<Object> Found;
  for (const char *Path : std::span(Matches.gl_pathv, Matches.gl_pathc)) {
    if (::stat(Path, &Status) != 0)
      failToOpen(Path);
    if (S_ISREG(Status.st_mode))
      Found.push_back(describe(Path, Status));
  }
  return Found;
}

std::string readFileHead(const Object &Wanted, size_t Bytes) {
  File In(Wanted.Name, O_RDONLY);
  std::string Head(Bytes, '\0');
  for (size_t Done = 0; Done < Bytes;) {
    ssize_t Got = ::read(In.descriptor(), &Head[Done], Bytes - Done);
    if (Got < 0)
      In.fail("read");
    if (Got == 0)
      failChanged(Wanted);
    Done += Got;
  }
  return Head;
}

void checkUnchanged(const Object &Wanted) {
  struct stat Status{};
  if (::stat(Wanted.Name.c_str(), &Status) != 0)
    failToOpen(Wanted.Name);
  if (versionOf(Status) != Wanted.Version)
    failChanged(Wanted);
}

void failChanged(const Object &Wanted) {
  throw Error("'{}' changed while this run was reading it; run again to use "
              "the new version",
              Wanted.Name);
}

} // namespace ingot::runtime
