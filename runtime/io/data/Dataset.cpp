#include "runtime/io/data/Dataset.h"

#include "runtime/io/data/Cursor.h"

namespace ingot::runtime {

uint64_t Dataset::sampleAt(uint64_t Seed, uint64_t Position) const {
  return Walk(*this, Seed).sampleAt(Position);
}

} // namespace ingot::runtime
