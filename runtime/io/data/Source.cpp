#include "runtime/io/data/Source.h"

#include "runtime/io/data/Order.h"
#include "runtime/io/data/Shards.h"
#include "runtime/io/store/Workers.h"
#include "runtime/support/Cores.h"
#include "runtime/support/Hash.h"

namespace ingot::runtime {

const Stamp &Source::wholeStamp() const {
  std::call_once(Stamped, [&] { Whole = stamp({0, length()}); });
  return Whole;
}

Stamp Source::stampByKeys(Range Samples, size_t Results) const {
  std::atomic<uint64_t> Sum = 0;
  const Source *Self = this;
  forEachBatch({&Self, 1}, Samples, [&](size_t Number, Range Batch) {
    std::vector<uint64_t> Keys(Batch.size());
    for (size_t Result = 0; Result < Results; ++Result) {
      hash(Result, Batch.First, Keys);
      Sum += mix(Number, hashOf(std::as_bytes(std::span(Keys))));
    }
  });
  return {Samples.size(), Sum, 0, Sum};
}

void forEachBatch(std::span<const Source *const> Sources, Range Samples,
                  const std::function<void(size_t, Range)> &Work) {
  // A thread takes this many in a row, and then lets go of their pages.
  constexpr uint64_t Stretch = 64 * PassBatch;
  // Files that pass through the cache are opened one at a time.
  bool IsFetched = std::ranges::any_of(Sources, [](const Source *Own) {
    return Own->shards() && Own->shards()->isFetched();
  });
  auto Pass = [&](size_t I) {
    Range Own = {Samples.First + I * Stretch,
                 std::min(Samples.First + (I + 1) * Stretch, Samples.End)};
    for (uint64_t At = Own.First; At < Own.End; At += PassBatch)
      Work((At - Samples.First) / PassBatch,
           {At, std::min(At + PassBatch, Own.End)});
    for (const Source *Next : Sources)
      if (const Shards *Files = Next->shards())
        Files->evict(Own);
  };
  forEachAtOnce((Samples.size() + Stretch - 1) / Stretch, Pass,
                IsFetched ? 1 : usableCores());
}

} // namespace ingot::runtime
