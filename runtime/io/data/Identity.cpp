#include "runtime/io/data/Identity.h"

#include "runtime/io/data/Order.h"
#include "runtime/io/data/Shards.h"

#include <algorithm>

namespace ingot::runtime {

static bool isUnseen(const Column *Own) {
  const Shards *Files = Own->source().shards();
  return Files && Files->isUnseen();
}

Identities::Identities(std::span<const Column> Columns) {
  // The groups of a table come before the paths of images.
  for (const Source *Next : sourcesOf(Columns))
    if (Next->SideResult && (!Decider || Next->shards()))
      Decider = Next;
  for (const Column &Next : Columns)
    if (!(Decider && isUnseen(&Next)))
      Parts.push_back(&Next);
  std::iter_swap(Parts.begin(),
                 std::ranges::max_element(Parts, {}, &Column::sampleElements));
  // The results of a text differ only by a shift.
  if (Parts.front()->isText())
    Parts.resize(1);
  for (const Column *Part : Parts)
    if (std::ranges::count(Sources, &Part->source()) == 0)
      Sources.push_back(&Part->source());
}

bool Identities::needsDownload() const {
  return std::ranges::any_of(Parts, isUnseen);
}

void Identities::scan(Range Samples, const Visitor &Visit) const {
  std::mutex Mutex;
  forEachBatch(Sources, Samples, [&](size_t, Range Own) {
    uint64_t At = Own.First;
    std::vector<uint64_t> Keys(Own.size());
    std::vector<Identity> Batch(Own.size());
    // A sum, so that the order of the inputs does not count.
    for (const Column *Part : Parts) {
      Part->source().hash(Part->result(), At, Keys);
      for (size_t I = 0; I < Keys.size(); ++I) {
        Batch[I].Whole += scramble(Keys[I]);
        if (Part == Parts.front())
          Batch[I].Widest = Batch[I].Whole;
      }
    }
    if (Decider)
      Decider->hash(Decider->SideResult.value_or(0), At, Keys);
    for (size_t I = 0; I < Keys.size(); ++I) {
      Batch[I].Place = At + I;
      Batch[I].Side = scramble(Decider ? Keys[I] : Batch[I].Whole);
    }
    std::scoped_lock Lock(Mutex);
    Visit(Batch);
  });
}

void Identities::skim(Range Samples, uint64_t Elements,
                      const Visitor &Visit) const {
  constexpr uint64_t Stretches = 16;
  // A key costs about as much as this many elements, whatever it is of.
  constexpr uint64_t LeastElements = 32;
  const Column &Widest = *Parts.front();
  uint64_t Each = Widest.isText() ? 0 : Widest.sampleElements();
  uint64_t Length = Elements / std::max(Each, LeastElements) / Stretches + 1;
  uint64_t Gap = std::max(Length, Samples.size() / Stretches + 1);
  for (uint64_t At = Samples.First; At < Samples.End; At += Gap)
    scan({At, std::min(At + Length, Samples.End)}, Visit);
}

} // namespace ingot::runtime
