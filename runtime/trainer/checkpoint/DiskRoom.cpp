#include "runtime/trainer/checkpoint/DiskRoom.h"

#include "runtime/engine/core/Program.h"
#include "runtime/support/Text.h"
#include "runtime/trainer/checkpoint/Checkpoint.h"

#include <set>

namespace ingot::runtime {

/// A file goes only once its successor is whole, and weights follow their
/// checkpoint before an old one goes.
static uint64_t measureMost(const abi::Program &Program, uint64_t Keep,
                            SavesAhead Saves) {
  std::map<abi::Role, uint64_t> Bytes;
  uint64_t Checkpoint = 0;
  for (const auto &[Name, Tensor] : savedTensors(Program)) {
    Bytes[Tensor->role()] += logicalBytes(*Tensor);
    Checkpoint += logicalBytes(*Tensor);
  }
  uint64_t Trained = Bytes[abi::ROLE_PARAMETER] + Bytes[abi::ROLE_STATE],
           All = Trained + Bytes[abi::ROLE_FROZEN];
  uint64_t Earlier = Saves.Count - (Saves.GoesOn ? 0 : 1);
  uint64_t Checkpoints =
      1 + std::min(Earlier, Keep + (Saves.KeepsBest ? 1 : 0));
  uint64_t Sets =
      1 + std::ranges::count(std::array{Earlier != 0, Saves.KeepsBest,
                                        Bytes[abi::ROLE_AVERAGE] != 0},
                             true);
  return Checkpoints * Checkpoint + Sets * All + (All == Trained ? 0 : Trained);
}

void checkDiskRoom(const abi::Program &Program, const RunFacts &Facts,
                   const RunFolder &Folder, SavesAhead Saves) {
  std::error_code Unknown;
  std::filesystem::space_info Disk =
      std::filesystem::space(Folder.path(), Unknown);
  // Some network file systems give no figures.
  if (Unknown || Disk.capacity == 0)
    return;
  uint64_t Own = 0;
  std::set<ino_t> Counted;
  for (const std::filesystem::path &Path : Folder.results())
    if (struct stat Status{}; ::stat(Path.c_str(), &Status) == 0 &&
                              Counted.insert(Status.st_ino).second)
      Own += Status.st_size;
  uint64_t Needed = measureMost(Program, Facts.Keep, Saves),
           Least = measureMost(Program, 1, Saves), Room = Disk.available + Own;
  // A run that is replaced stays until the first save is whole.
  if (uint64_t First = measureMost(Program, 1, {1, false, false});
      Needed <= Room && !Saves.GoesOn) {
    Needed = Least = First;
    Room = Disk.available;
  }
  if (Needed <= Room)
    return;
  throw Error(
      "the run's checkpoints and weights will take up to {}, and '{}' has room "
      "for {}; free some, or choose another folder with --out{}",
      formatBytes(Needed), Folder.path().string(), formatBytes(Room),
      Least <= Room
          ? fmt::format("; with --keep 1 they take {}", formatBytes(Least))
          : "");
}

} // namespace ingot::runtime
