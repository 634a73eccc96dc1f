#include "runtime/io/data/Dataset.h"

#include "runtime/io/data/Cursor.h"
#include "runtime/io/data/Order.h"

#include <algorithm>

namespace ingot::runtime {

static const Run &findRun(std::span<const Run> Runs, uint64_t Index) {
  return *std::prev(std::ranges::upper_bound(Runs, Index, {}, &Run::Index));
}

uint64_t Dataset::select(uint64_t Index, std::optional<uint64_t> Shifts) const {
  if (Runs.empty())
    return Scattered ? Scattered->select(IsHeld, Index) : Index;
  const Run &Own = findRun(Runs, Index);
  uint64_t Shift =
      Shifts && Own.Slack != 0 ? mix(*Shifts, Own.First) % (Own.Slack + 1) : 0;
  return Own.First + Shift + (Index - Own.Index) * Columns.front().stride();
}

Range Dataset::extentOf(Range Samples) const {
  uint64_t Last = Samples.End - 1;
  uint64_t Slack = Shuffle && !Runs.empty() ? findRun(Runs, Last).Slack : 0;
  return {select(Samples.First),
          select(Last) + Slack + Columns.front().reach()};
}

uint64_t Dataset::sampleAt(uint64_t Seed, uint64_t Position) const {
  return Walk(*this, Seed).sampleAt(Position);
}

} // namespace ingot::runtime
