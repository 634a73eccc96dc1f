#include "runtime/data/Dataset.h"

#include "runtime/data/Order.h"

namespace ingot::runtime {

uint64_t Dataset::sampleAt(uint64_t Seed, uint64_t Position) const {
  uint64_t Index = Position % Size;
  return Select(Shuffle ? permute(mix(Seed, Position / Size), Size, Index)
                        : Index);
}

} // namespace ingot::runtime
