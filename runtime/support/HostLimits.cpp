#include "runtime/support/HostLimits.h"

#include "runtime/support/Text.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <sstream>
#include <string>

namespace fs = std::filesystem;

namespace ingot::runtime {

/// Empty if the file cannot be read.
static std::vector<std::string> readLines(const fs::path &Path) {
  std::vector<std::string> Lines;
  std::ifstream In(Path);
  for (std::string Line; std::getline(In, Line);)
    Lines.push_back(Line);
  return Lines;
}

/// No limit reads as "max" or as -1; neither parses.
static std::optional<uint64_t> readNumber(const fs::path &Path) {
  std::string Text;
  std::ifstream(Path) >> Text;
  return parseNumber<uint64_t>(Text);
}

/// The number after \p Key, in a file of lines that each start with a key.
static std::optional<uint64_t> readEntry(const fs::path &Path,
                                         std::string_view Key) {
  for (const std::string &Line : readLines(Path)) {
    std::string Name;
    std::string Value;
    std::istringstream(Line) >> Name >> Value;
    if (Name == Key)
      return parseNumber<uint64_t>(Value);
  }
  return std::nullopt;
}

static bool lists(std::string_view Controllers, std::string_view Controller) {
  return std::ranges::count(split(Controllers, ','), Controller) != 0;
}

/// This process's cgroup in v1's hierarchy for \p Controller or, if that is
/// empty, in v2's.
static fs::path ownGroup(const fs::path &Root, std::string_view Controller) {
  for (std::string_view Line : readLines(Root / "proc/self/cgroup")) {
    // id:controllers:path
    std::vector<std::string_view> Fields = split(Line, ':');
    if (Fields.size() >= 3 && lists(Fields[1], Controller))
      return Line.substr(Fields[0].size() + Fields[1].size() + 2);
  }
  return "/";
}

/// The folders of this process's cgroups and of their visible ancestors.
static std::vector<fs::path> groupFolders(const fs::path &Root,
                                          std::string_view Controller) {
  std::vector<fs::path> Folders;
  for (const std::string &Line : readLines(Root / "proc/self/mountinfo")) {
    // id parent device root mount-point options ... - type source options
    std::vector<std::string_view> Fields = split(Line, ' ');
    if (Fields.size() < 10)
      continue;
    std::string_view Type = Fields[Fields.size() - 3];
    bool V2 = Type == "cgroup2";
    if (!V2 && (Type != "cgroup" || !lists(Fields.back(), Controller)))
      continue;
    Folders.push_back(Root / fs::path(Fields[4]).relative_path());
    for (const fs::path &Step :
         ownGroup(Root, V2 ? "" : Controller).lexically_relative(Fields[3])) {
      if (Step == "..")
        break;
      Folders.push_back(Folders.back() / Step);
    }
  }
  return Folders;
}

static std::optional<unsigned> quotaOf(const fs::path &Group) {
  uint64_t Period = 0;
  std::string Text;
  if (std::ifstream V2(Group / "cpu.max"); V2) {
    V2 >> Text >> Period;
  } else {
    std::ifstream(Group / "cpu.cfs_quota_us") >> Text;
    std::ifstream(Group / "cpu.cfs_period_us") >> Period;
  }
  uint64_t Quota = parseNumber<uint64_t>(Text).value_or(0);
  if (Quota == 0 || Period == 0)
    return std::nullopt;
  return std::min<uint64_t>((Quota - 1) / Period + 1,
                            std::numeric_limits<unsigned>::max());
}

std::optional<unsigned> cgroupQuota(const fs::path &Root) {
  std::optional<unsigned> Least;
  for (const fs::path &Group : groupFolders(Root, "cpu"))
    if (auto Quota = quotaOf(Group); Quota && (!Least || *Quota < *Least))
      Least = Quota;
  return Least;
}

static std::optional<uint64_t> roomIn(const fs::path &Group) {
  bool V2 = fs::exists(Group / "memory.max");
  std::optional<uint64_t> Limit;
  // Past memory.high a process all but stops, unless it can swap. In v1,
  // memory.stat has the least limit of all ancestors, which a container hides.
  for (std::optional<uint64_t> Each :
       {readNumber(Group / "memory.max"), readNumber(Group / "memory.high"),
        readNumber(Group / "memory.limit_in_bytes"),
        readEntry(Group / "memory.stat", "hierarchical_memory_limit")})
    if (Each && (!Limit || *Each < *Limit))
      Limit = Each;
  if (!Limit)
    return std::nullopt;
  uint64_t Used =
      readNumber(Group / (V2 ? "memory.current" : "memory.usage_in_bytes"))
          .value_or(0);
  for (std::string Cache : {"active_file", "inactive_file"})
    Used -= std::min(
        Used, readEntry(Group / "memory.stat", V2 ? Cache : "total_" + Cache)
                  .value_or(0));
  return *Limit - std::min(*Limit, Used);
}

std::optional<FreeMemory> freeMemory(const fs::path &Root) {
  std::optional<FreeMemory> Least;
  if (auto Kibibytes = readEntry(Root / "proc/meminfo", "MemAvailable:"))
    Least = {*Kibibytes << 10, false};
  for (const fs::path &Group : groupFolders(Root, "memory"))
    if (auto Room = roomIn(Group); Room && (!Least || *Room < Least->Bytes))
      Least = {*Room, true};
  return Least;
}

} // namespace ingot::runtime
