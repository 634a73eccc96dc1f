/// \file
/// Plans how remote sets pass through the cache.

#ifndef INGOT_RUNTIME_IO_DATA_BLOCKS_H
#define INGOT_RUNTIME_IO_DATA_BLOCKS_H

#include "runtime/io/data/Dataset.h"

#include <functional>

namespace ingot::runtime {

/// Fills in the sets' blocks. Either set may be null. \p Capacity gives the
/// cache's, and is called only if some set needs it. A resumed run keeps the
/// \p Earlier order of its training set, whatever the cache is now.
void planBlocks(Dataset *Training, Dataset *Validation,
                const std::optional<Windowing> &Earlier,
                const std::function<uint64_t()> &Capacity);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_BLOCKS_H
