/// \file
/// What collectives cost beyond the program's own arenas.

#ifndef INGOT_RUNTIME_ABI_COLLECTIVES_H
#define INGOT_RUNTIME_ABI_COLLECTIVES_H

#include <cstdint>

namespace ingot::abi {

/// What each of several CPU replicas sets aside, whatever its buckets' sizes. A
/// memory budget counts it.
inline constexpr uint64_t MpiScratchBytes = uint64_t{8} << 20;

} // namespace ingot::abi

#endif // INGOT_RUNTIME_ABI_COLLECTIVES_H
