#include "runtime/checkpoint/History.h"

#include "runtime/support/Text.h"

#include <fcntl.h>

namespace fs = std::filesystem;

namespace ingot::runtime {

Checkpoint recoverCheckpoint(const abi::Program &Program,
                             const RunFolder &Folder) {
  std::vector<uint64_t> Earlier = Folder.earlierSteps();
  for (fs::path Path = Folder.checkpoint();; Earlier.pop_back()) {
    try {
      Checkpoint Found = openCheckpoint(Program, Path);
      if (Path != Folder.checkpoint())
        copyCheckpoint(Path, Folder.checkpoint());
      return Found;
    } catch (const DamagedCheckpoint &Failure) {
      if (Earlier.empty())
        throw Error("{}, and there is no earlier one; restore it, or start "
                    "again with --overwrite",
                    Failure.what());
      Path = Folder.checkpoint(Earlier.back());
      warn(
          fmt::format("{}; going back to '{}'", Failure.what(), Path.string()));
    }
  }
}

void pruneCheckpoints(const RunFolder &Folder, uint64_t Step, uint64_t Count) {
  for (std::vector<uint64_t> Steps = Folder.earlierSteps(); !Steps.empty();
       Steps.pop_back())
    if (Steps.back() < Step && Count != 0)
      --Count;
    else
      removeFile(Folder.checkpoint(Steps.back()));
}

void copyCheckpoint(const fs::path &Original, const fs::path &Copy) {
  // Not AtomicFile's name for it: writing that would truncate the original.
  fs::path Link = Copy.parent_path() / RunFolder::LinkName;
  removeFile(Link);
  std::error_code Failure;
  fs::create_hard_link(Original, Link, Failure);
  if (!Failure)
    fs::rename(Link, Copy, Failure);
  // A rename between two links to one file leaves both.
  removeFile(Link);
  if (!Failure)
    return File(Copy.parent_path(), O_RDONLY | O_DIRECTORY).sync();

  constexpr size_t ChunkBytes = 1 << 22;
  SharedBytes Content = readFile(Original);
  AtomicFile Out(Copy);
  for (std::span<const std::byte> Left = Content.Bytes; !Left.empty();) {
    auto Chunk = Left.first(std::min(ChunkBytes, Left.size()));
    Out.write(Chunk);
    Content.evict(Chunk);
    Left = Left.subspan(Chunk.size());
  }
  Out.commit();
}

} // namespace ingot::runtime
