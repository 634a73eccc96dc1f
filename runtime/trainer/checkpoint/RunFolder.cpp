#include "runtime/trainer/checkpoint/RunFolder.h"

#include "runtime/support/Text.h"
#include "runtime/trainer/checkpoint/WeightFiles.h"
#include "runtime/trainer/log/EventLog.h"

#include <fmt/format.h>

#include <algorithm>

namespace fs = std::filesystem;

namespace ingot::runtime {

RunFolder RunFolder::around(const fs::path &File) {
  return RunFolder(File.has_parent_path() ? File.parent_path() : ".");
}

static std::string numbered(std::string_view Stem, uint64_t Step) {
  return fmt::format("{}-{}.ckpt", Stem, Step);
}

fs::path RunFolder::checkpoint(uint64_t Step) const {
  return Path / numbered("checkpoint", Step);
}

fs::path RunFolder::bestCheckpoint(uint64_t Step) const {
  return Path / numbered("best", Step);
}

std::vector<uint64_t> RunFolder::stepsOf(std::string_view Stem) const {
  std::vector<uint64_t> Steps;
  if (!fs::is_directory(Path))
    return Steps;
  for (const fs::directory_entry &Entry : fs::directory_iterator(Path)) {
    std::string Name = Entry.path().stem();
    auto Step = parseNumber<uint64_t>(Name.substr(Name.find('-') + 1));
    if (Step && Entry.path().filename() == numbered(Stem, *Step))
      Steps.push_back(*Step);
  }
  std::ranges::sort(Steps);
  return Steps;
}

static RunFolder::Paths existing(RunFolder::Paths Files) {
  std::erase_if(Files, [](const fs::path &File) { return !fs::exists(File); });
  return Files;
}

RunFolder::Paths RunFolder::checkpoints() const {
  Paths Found = existing({checkpoint(), bestCheckpoint()});
  for (uint64_t Step : earlierSteps())
    Found.push_back(checkpoint(Step));
  for (uint64_t Step : earlierBestSteps())
    Found.push_back(bestCheckpoint(Step));
  return Found;
}

RunFolder::Paths RunFolder::weightFiles() const {
  return existing({entryOf(weights()), entryOf(trained()), entryOf(ema()),
                   entryOf(best())});
}

RunFolder::Paths RunFolder::results() const {
  Paths Own = checkpoints();
  Own.insert(Own.end(),
             {checkpoint(), bestCheckpoint(), weights(), trained(), ema(),
              best(), metrics(), profile(), trace(), failure()});
  for (const fs::path &Set : {weights(), trained(), ema(), best()})
    std::ranges::copy(filesOf(Set), std::back_inserter(Own));
  return Own;
}

RunFolder::Paths RunFolder::ownFiles() const {
  Paths Own = results();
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

} // namespace ingot::runtime
