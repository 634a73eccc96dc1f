#include "runtime/job/Agreement.h"

#include "runtime/support/Error.h"
#include "runtime/support/Hash.h"

#include <algorithm>

namespace ingot::runtime {

/// The first replica that differs from replica 0, or 0 if none does.
template <typename T>
static size_t findOdd(const std::vector<T> &All) {
  auto Odd =
      std::ranges::find_if(All, [&](const T &Own) { return Own != All[0]; });
  return Odd == All.end() ? 0 : Odd - All.begin();
}

// The Program alone would miss a difference inside a kernel.
void checkSameExecutable(Communicator &Job) {
  if (size_t Odd = findOdd(Job.gather(hashOf(readFile("/proc/self/exe")))))
    throw Error("replicas 0 and {} were built from different programs; build "
                "the model once, and copy that executable to every host",
                Odd);
}

void checkSameFlags(Communicator &Job, const std::string &Own) {
  std::vector<std::string> All = Job.gatherText(Own);
  if (size_t Odd = findOdd(All))
    throw Error("the replicas were given different flags:\n  replica 0: {}\n  "
                "replica {}: {}",
                All[0], Odd, All[Odd]);
}

void checkSameSamples(Communicator &Job, const Dataset &Set,
                      std::string_view Use) {
  if (Job.place().Size == 1)
    return;
  for (const Column &Source : Set.Columns) {
    size_t Odd = findOdd(Job.gather(Source.fingerprint()));
    if (Odd == 0)
      continue;
    std::vector<std::string> Files = Job.gatherText(
        fmt::format("'{}', of length {}", Source.path(), Source.length()));
    throw Error("the replicas see different {} data for input '{}':\n  replica "
                "0 reads {}\n  replica {} reads {}, with other contents",
                Use, Source.input().name(), Files[0], Odd, Files[Odd]);
  }
}

} // namespace ingot::runtime
