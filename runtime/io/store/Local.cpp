#include "runtime/io/store/Local.h"

#include "runtime/support/Error.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <system_error>
#include <thread>

using namespace std::chrono;
namespace fs = std::filesystem;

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

std::string escapeGlob(std::string_view Text) {
  std::string Glob;
  for (char Byte : Text) {
    if (Byte == '\\' || Wildcards.find(Byte) != std::string_view::npos)
      Glob += '\\';
    Glob += Byte;
  }
  return Glob;
}

/// A folder that exists under its very name, such as "data [2024]", is meant.
static std::string escapeFolders(std::string_view Pattern) {
  size_t Literal = 0;
  std::error_code Ignored;
  for (size_t Slash = Pattern.find('/', 1);
       Slash != std::string_view::npos &&
       fs::is_directory(Pattern.substr(0, Slash), Ignored);
       Slash = Pattern.find('/', Slash + 1))
    Literal = Slash;
  return escapeGlob(Pattern.substr(0, Literal)).append(Pattern.substr(Literal));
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
  int Outcome =
      ::glob(escapeFolders(Pattern).c_str(), GLOB_NOSORT, IsFatal, &Matches);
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

bool isLitter(std::string_view Name) {
  return Name.starts_with('.') || Name == "__MACOSX" || Name == "Thumbs.db" ||
         Name == "desktop.ini";
}

static void addFilesBelow(const fs::path &Folder, int Depth,
                          std::vector<Object> &Found) {
  constexpr int Deepest = 16;
  if (Depth > Deepest)
    throw Error("'{}' lies more than {} folders deep, which is the limit; look "
                "for a link that leads in a circle",
                Folder.string(), Deepest);
  std::error_code Failure;
  for (fs::directory_iterator Next(Folder, Failure);
       !Failure && Next != fs::directory_iterator(); Next.increment(Failure)) {
    const fs::path &Path = Next->path();
    if (isLitter(Path.filename().native()))
      continue;
    // Reading a broken link reports it.
    struct stat Status{};
    ::stat(Path.c_str(), &Status);
    if (S_ISDIR(Status.st_mode))
      addFilesBelow(Path, Depth + 1, Found);
    else
      Found.push_back(describe(Path, Status));
  }
  if (Failure)
    throw Error("cannot list '{}': {}", Folder.string(), Failure.message());
}

std::vector<Object> findFilesBelow(const std::string &Folder) {
  std::vector<Object> Found;
  addFilesBelow(Folder, 0, Found);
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

void checkNotRewritten(const Object &Mapped) {
  struct stat Status{};
  if (Mapped.Remote || ::stat(Mapped.Name.c_str(), &Status) != 0)
    return;
  // These are the first parts of a version.
  fmt::basic_memory_buffer<char, 128> Now;
  fmt::format_to(fmt::appender(Now), "{}-", Status.st_ino);
  if (!Mapped.Version.starts_with({Now.data(), Now.size()}))
    return;
  fmt::format_to(fmt::appender(Now), "{}-{}-", Status.st_size,
                 sinceEpoch(Status.st_mtim).count());
  if (!Mapped.Version.starts_with({Now.data(), Now.size()}))
    failChanged(Mapped);
}

void failChanged(const Object &Wanted) {
  throw ChangedError(
      "'{}' changed while this run was reading it; run again to use "
      "the new version, or resume with --data-changed",
      Wanted.Name);
}

} // namespace ingot::runtime
