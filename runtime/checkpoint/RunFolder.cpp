#include "runtime/checkpoint/RunFolder.h"

#include "runtime/report/EventLog.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace fs = std::filesystem;

namespace ingot::runtime {

RunFolder::RunFolder(fs::path Folder, bool Claim) : Path(std::move(Folder)) {
  if (!Claim)
    return;
  std::error_code Failure;
  Created = fs::create_directories(Path, Failure);
  if (Failure)
    throw Error("cannot create the folder '{}': {}", Path.string(),
                Failure.message());
  Lock.emplace(Path, O_RDONLY | O_DIRECTORY);
  // Any other failure means a file system without locks, which is still usable.
  if (::flock(Lock->descriptor(), LOCK_EX | LOCK_NB) != 0 &&
      errno == EWOULDBLOCK)
    throw Error("'{}' is in use by another run; choose another folder with "
                "--out",
                Path.string());
}

RunFolder::~RunFolder() {
  // Parents stay, since another run may be about to make its folder in one.
  if (Created)
    ::rmdir(Path.c_str());
}

fs::path RunFolder::checkpoint(uint64_t Step) const {
  return Path / fmt::format("checkpoint-{}.ckpt", Step);
}

std::vector<uint64_t> RunFolder::earlierSteps() const {
  std::vector<uint64_t> Steps;
  for (const fs::directory_entry &Entry : fs::directory_iterator(Path)) {
    std::string Stem = Entry.path().stem();
    auto Step = parseNumber<uint64_t>(Stem.substr(Stem.find('-') + 1));
    if (Step && Entry.path().filename() == checkpoint(*Step).filename())
      Steps.push_back(*Step);
  }
  std::ranges::sort(Steps);
  return Steps;
}

// The checkpoint is first, so that a run that is half removed cannot resume.
std::vector<fs::path> RunFolder::results() const {
  std::vector<fs::path> Own = {checkpoint(), weights(),      trained(),
                               ema(),        best(),         bestCheckpoint(),
                               metrics(),    profile(),      trace(),
                               failure(),    Path / LinkName};
  for (uint64_t Step : earlierSteps())
    Own.push_back(checkpoint(Step));
  return Own;
}

std::vector<fs::path> RunFolder::ownFiles() const {
  std::vector<fs::path> Own = results();
  Own.push_back(origin());
  for (const fs::path &Events : findEventFiles(Path))
    Own.push_back(Events);
  return Own;
}

bool RunFolder::holdsRun() const {
  return std::ranges::any_of(results(), [](const fs::path &Own) {
    return fs::exists(Own) && !fs::is_empty(Own);
  });
}

void RunFolder::clear() {
  for (const fs::path &Own : results())
    for (const fs::path &Victim : {Own, AtomicFile::temporaryPath(Own)})
      removeFile(Victim);
}

} // namespace ingot::runtime
