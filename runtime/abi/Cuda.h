/// \file
/// Limits of CUDA and its libraries that both the compiler and the runtime
/// heed.

#ifndef INGOT_RUNTIME_ABI_CUDA_H
#define INGOT_RUNTIME_ABI_CUDA_H

#include <cstdint>

namespace ingot::abi {

/// 75 for sm_75.
inline constexpr unsigned OldestChip = 75;

/// A kernel may have 4 KiB of parameters.
inline constexpr unsigned MostPointers = 4096 / 8;

/// cuBLASLt runs a batch along an axis of the grid that ends at 65,535, so a
/// longer one takes several calls. A multiple of 256 keeps each one's
/// alignment.
inline constexpr int64_t MostMatrices = 65280;

} // namespace ingot::abi

#endif // INGOT_RUNTIME_ABI_CUDA_H
