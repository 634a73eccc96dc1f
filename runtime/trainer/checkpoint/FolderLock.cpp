#include "runtime/trainer/checkpoint/FolderLock.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <condition_variable>
#include <fstream>
#include <latch>

namespace fs = std::filesystem;

using namespace std::chrono_literals;

namespace ingot::runtime {

static constexpr std::chrono::milliseconds BeatPeriod = 1s;
static constexpr std::chrono::milliseconds LeaseTime = 10s;

static std::string hostName() {
  std::array<char, HOST_NAME_MAX + 1> Name{};
  ::gethostname(Name.data(), HOST_NAME_MAX);
  return Name.data();
}

/// It opens the file anew, since only that makes NFS ask its server.
static std::string readLease(const fs::path &Path) {
  std::string Line;
  std::getline(std::ifstream(Path), Line);
  return Line;
}

[[noreturn]] static void failInUse(const fs::path &Path) {
  std::string Lease = readLease(Path);
  std::vector<std::string_view> Words = split(Lease, ' ');
  throw Error("'{}' is in use by another run{}; choose another folder with "
              "--out",
              Path.parent_path().string(),
              Words.size() < 3
                  ? ""
                  : fmt::format(", process {} on {}", Words[1], Words[0]));
}

FolderLock::FolderLock(fs::path Lock)
    : Path(std::move(Lock)),
      Holder(fmt::format("{} {} ", hostName(), ::getpid())) {
  // A holder removes the file as it ends, perhaps after this has opened it.
  do {
    Own.emplace(Path, O_RDWR | O_CREAT);
    struct flock Whole{};
    Whole.l_type = F_WRLCK;
    bool IsLocked = ::fcntl(Own->descriptor(), F_OFD_SETLK, &Whole) == 0;
    if (!IsLocked && (errno == EAGAIN || errno == EACCES))
      failInUse(Path);
    awaitLease(IsLocked);
  } while (Own->status().st_nlink == 0 || !fs::exists(Path));

  // A full disk leaves it empty. The lock still holds, and a save will tell.
  Own->truncate(0);
  renew(0);
  // A thread allocates as it starts up, which must not fall within a step.
  auto Started = std::make_shared<std::latch>(1);
  Renewing = std::jthread([this, Started](const std::stop_token &Stop) {
    std::mutex Mutex;
    std::condition_variable_any Never;
    std::unique_lock Guard(Mutex);
    Started->count_down();
    for (uint64_t Beat = 1;
         !Never.wait_for(Guard, Stop, BeatPeriod,
                         [&] { return Stop.stop_requested(); }) &&
         isHeld();
         ++Beat)
      renew(Beat);
  });
  Started->wait();
}

FolderLock::~FolderLock() {
  Renewing = {};
  if (isHeld())
    ::unlink(Path.c_str());
}

void FolderLock::awaitLease(bool IsLocked) const {
  std::string Lease = readLease(Path);
  if (Lease.empty() || (IsLocked && Lease.starts_with(hostName() + " ")))
    return;
  note(fmt::format(
      "'{}' was left by a run on {}; waiting {} s to see that it has ended",
      Path.string(), split(Lease, ' ').front(), LeaseTime / 1s));
  for (auto Left = LeaseTime; Left > 0s; Left -= BeatPeriod / 4) {
    std::this_thread::sleep_for(BeatPeriod / 4);
    std::string Now = readLease(Path);
    if (Now.empty())
      return;
    if (Now != Lease)
      failInUse(Path);
  }
}

void FolderLock::renew(uint64_t Beat) const {
  std::array<char, HOST_NAME_MAX + 64> Line{};
  size_t Size =
      fmt::format_to_n(Line.data(), Line.size(), "{}{}\n", Holder, Beat).size;
  if (::pwrite(Own->descriptor(), Line.data(), Size, 0) > 0)
    ::fdatasync(Own->descriptor());
}

// Allocates nothing. A file that cannot be read is no proof of a rival.
bool FolderLock::isHeld() const {
  int Descriptor = ::open(Path.c_str(), O_RDONLY | O_CLOEXEC);
  if (Descriptor < 0)
    return true;
  std::array<char, HOST_NAME_MAX + 64> Line{};
  ssize_t Size = ::read(Descriptor, Line.data(), Line.size());
  ::close(Descriptor);
  return Size <= 0 || std::string_view(Line.data(), Size).starts_with(Holder);
}

void FolderLock::check() const {
  if (!isHeld())
    throw Error("another run has taken over '{}'", Path.parent_path().string());
}

} // namespace ingot::runtime
