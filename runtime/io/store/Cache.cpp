#include "runtime/io/store/Cache.h"

#include "runtime/io/store/Settings.h"
#include "runtime/io/store/Workers.h"
#include "runtime/support/Error.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Text.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <fstream>
#include <random>
#include <vector>

namespace fs = std::filesystem;

namespace ingot::runtime {

static constexpr size_t KeyDigits = 32;
static constexpr std::string_view Unfinished = ".part";
/// Holds an upper bound on the entries' bytes, so that few additions need a
/// look at them all. Its lock admits one evictor at a time.
static constexpr std::string_view Ledger = "ledger";

/// False if the lock is taken, and \p Mode says not to wait.
static bool lock(const File &Open, int Mode) {
  while (::flock(Open.descriptor(), Mode) != 0) {
    if (errno == EWOULDBLOCK)
      return false;
    if (errno != EINTR)
      Open.fail("lock");
  }
  return true;
}

/// False if the file was evicted or renamed before its lock was had.
static bool isStillAt(const File &Open, const fs::path &Path) {
  struct stat Named{};
  return ::stat(Path.c_str(), &Named) == 0 &&
         Named.st_ino == Open.status().st_ino;
}

/// Null if there is no such file.
static std::unique_ptr<File> openIfThere(const fs::path &Path, int Flags) {
  // Another process may remove the file, or put it back, at any moment.
  for (int Tries = 3; fs::exists(Path);) {
    try {
      return std::make_unique<File>(Path, Flags);
    } catch (const Error &) {
      if (--Tries == 0)
        throw;
    }
  }
  return nullptr;
}

static uint64_t readLedger(const File &Book) {
  uint64_t Total = 0;
  return ::pread(Book.descriptor(), &Total, sizeof(Total), 0) > 0 ? Total : 0;
}

Cache::Cache() : Folder(cacheFolder()), Cap(cacheCap()) {
  std::error_code Failure;
  fs::create_directories(Folder.parent_path(), Failure);
  // What took a password to fetch is not for the host's other users.
  if (!Failure && ::mkdir(Folder.c_str(), 0700) != 0 && errno != EEXIST)
    Failure.assign(errno, std::generic_category());
  if (!Failure && ::access(Folder.c_str(), W_OK) != 0)
    Failure.assign(errno, std::generic_category());
  if (Failure)
    throw Error("cannot use the cache '{}': {}; set INGOT_CACHE to a folder "
                "that you can write",
                Folder.string(), Failure.message());
}

std::string Cache::keyFor(std::string_view Description) {
  auto Half = [&](std::string_view Salt) {
    Hasher Hash;
    Hash.add(std::as_bytes(std::span(Salt)));
    Hash.add(std::as_bytes(std::span(Description)));
    return Hash.digest();
  };
  return fmt::format("{:016x}{:016x}", Half("high"), Half("low"));
}

uint64_t Cache::capacity() const {
  constexpr uint64_t MostByDefault = uint64_t{100} << 30;
  if (Cap)
    return *Cap;
  uint64_t Held = readLedger(File(Folder / Ledger, O_RDWR | O_CREAT));
  return std::min(MostByDefault, (fs::space(Folder).available + Held) / 2);
}

/// Converting again is cheaper than waiting for the disk. So a converted entry
/// first has a name that holds only until the host restarts, which may cut it
/// short.
static std::string youngName(const std::string &Key) {
  static const std::string Boot = [] {
    std::string Id;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> Id;
    return Id;
  }();
  return Boot.empty() ? Key : Cache::keyFor(Key + Boot);
}

std::optional<SharedBytes> Cache::find(const std::string &Key,
                                       std::optional<uint64_t> Size) const {
  // By then the system has written it, and a sync costs nothing.
  constexpr time_t SettledSeconds = 60;
  fs::path Path = Folder / Key;
  if (fs::path Young = Folder / youngName(Key); !Size)
    if (std::unique_ptr<File> Entry = openIfThere(Young, O_RDONLY)) {
      if (std::time(nullptr) - Entry->status().st_mtime < SettledSeconds) {
        Path = Young;
      } else {
        Entry->sync();
        std::error_code Ignored; // Another process may have been quicker.
        fs::rename(Young, Path, Ignored);
      }
    }
  std::unique_ptr<File> Entry = openIfThere(Path, O_RDONLY);
  if (!Entry || !lock(*Entry, LOCK_SH) || !isStillAt(*Entry, Path))
    return std::nullopt;
  if (Size && *Size != static_cast<uint64_t>(Entry->status().st_size)) {
    fs::remove(Path);
    return std::nullopt;
  }
  // Eviction goes by this time.
  ::futimens(Entry->descriptor(), nullptr);
  return Entry->map();
}

std::optional<SharedBytes> Cache::tryToFill(const std::string &Key,
                                            std::optional<uint64_t> Size,
                                            const Filler &Fill) const {
  // The name tells evictors how much room it is going to take.
  fs::path Path =
      Folder / fmt::format("{}.{}{}", Key, Size.value_or(0), Unfinished);
  File Out(Path, O_RDWR | O_CREAT);
  if (!lock(Out, LOCK_EX | LOCK_NB) || !isStillAt(Out, Path))
    return std::nullopt;
  std::string Name = Size ? Key : youngName(Key);
  if (fs::exists(Folder / Name) || fs::exists(Folder / Key)) {
    fs::remove(Path);
    return std::nullopt;
  }
  uint64_t Held = Out.status().st_size;
  // ext4 writes a file out when it is closed, if it has been cut to nothing.
  if (Held > Size.value_or(0))
    Out.truncate(Held = 0);
  ::lseek(Out.descriptor(), 0, SEEK_END);
  if (Size)
    charge(*Size);
  try {
    Fill(Out, Held);
  } catch (...) {
    if (!Size || Out.status().st_size == 0)
      ::unlink(Path.c_str());
    throw;
  }
  if (!Size)
    charge(Out.status().st_size);
  if (Name == Key)
    Out.sync();
  // An evictor that is listing the folder could miss both names.
  File Book(Folder / Ledger, O_RDWR | O_CREAT);
  lock(Book, LOCK_EX);
  fs::rename(Path, Folder / Name);
  lock(Out, LOCK_SH);
  return Out.map();
}

SharedBytes Cache::obtain(const std::string &Key, std::optional<uint64_t> Size,
                          const Filler &Fill) const {
  for (;; pauseFor(std::chrono::milliseconds(5))) {
    if (std::optional<SharedBytes> Found = find(Key, Size))
      return *Found;
    if (std::optional<SharedBytes> Made = tryToFill(Key, Size, Fill))
      return *Made;
  }
}

std::unique_ptr<File> Cache::openScratch() const {
  std::random_device Random;
  fs::path Path =
      Folder / keyFor(fmt::format("{} {} {}", ::getpid(), Random(), Random()));
  auto Out = std::make_unique<File>(Path, O_RDWR | O_CREAT | O_EXCL);
  ::unlink(Path.c_str());
  return Out;
}

SharedBytes Cache::scratch(const Filler &Fill) const {
  std::unique_ptr<File> Out = openScratch();
  Fill(*Out, 0);
  return Out->map();
}

void Cache::charge(uint64_t Bytes) const {
  uint64_t Capacity = capacity();
  File Book(Folder / Ledger, O_RDWR | O_CREAT);
  lock(Book, LOCK_EX);
  uint64_t Known = readLedger(Book);
  uint64_t Total = Known + Bytes;
  if (Known == 0 || Known > Capacity || Total > Capacity)
    Total = evict(Capacity);
  Book.write(std::as_bytes(std::span(&Total, 1)));

  static std::atomic_flag Warned;
  if (Total > Capacity && !Warned.test_and_set())
    warn(fmt::format("the files in use take {}, more than the cache's {}; they "
                     "stay while they are needed (see INGOT_CACHE_SIZE)",
                     formatBytes(Total), formatBytes(Capacity)));
}

/// What an unfinished entry says that it will take, 0 for a finished one, and
/// nothing for a file that is not the cache's.
static std::optional<uint64_t> promisedBytes(std::string_view Name) {
  if (std::min(Name.find_first_not_of("0123456789abcdef"), Name.size()) !=
      KeyDigits)
    return std::nullopt;
  if (Name.size() == KeyDigits)
    return 0;
  std::vector<std::string_view> Parts = split(Name, '.');
  if (Parts.size() != 3 || !Name.ends_with(Unfinished))
    return std::nullopt;
  return parseNumber<uint64_t>(Parts[1]);
}

uint64_t Cache::evict(uint64_t Capacity) const {
  struct Entry {
    std::pair<int64_t, int64_t> Used;
    fs::path Path;
    uint64_t Bytes;
  };
  std::vector<Entry> Entries;
  uint64_t Total = 0;
  for (const fs::path &Path : fs::directory_iterator(Folder)) {
    std::optional<uint64_t> Promised = promisedBytes(Path.filename().native());
    struct stat Status{};
    if (!Promised || ::stat(Path.c_str(), &Status) != 0)
      continue;
    Entries.push_back({{Status.st_mtim.tv_sec, Status.st_mtim.tv_nsec},
                       Path,
                       std::max<uint64_t>(*Promised, Status.st_size)});
    Total += Entries.back().Bytes;
  }
  if (Total <= Capacity)
    return Total;

  // A little more goes than must, or each small addition would list them all.
  uint64_t Goal = Capacity - Capacity / 32;
  std::ranges::sort(Entries, {}, &Entry::Used);
  for (const Entry &Oldest : Entries) {
    if (Total <= Goal)
      break;
    std::unique_ptr<File> Open = openIfThere(Oldest.Path, O_RDWR);
    if (Open && lock(*Open, LOCK_EX | LOCK_NB) &&
        isStillAt(*Open, Oldest.Path) && ::unlink(Oldest.Path.c_str()) == 0)
      Total -= Oldest.Bytes;
  }
  return Total;
}

} // namespace ingot::runtime
