/// \file
/// What collectives cost beyond the program's own arenas.

#ifndef INGOT_RUNTIME_ABI_COLLECTIVES_H
#define INGOT_RUNTIME_ABI_COLLECTIVES_H

#include <cstdint>

namespace ingot::abi {

/// What each of several CPU replicas sets aside, whatever its buckets' sizes. A
/// memory budget counts it.
inline constexpr uint64_t MpiScratchBytes = uint64_t{8} << 20;

/// What NCCL allocates on each card, as an estimate: about 9 MiB for each of up
/// to 32 channels and each connection, of a ring and of a tree. A memory budget
/// counts it.
inline constexpr uint64_t NcclBufferBytes = uint64_t{512} << 20;

} // namespace ingot::abi

#endif // INGOT_RUNTIME_ABI_COLLECTIVES_H
