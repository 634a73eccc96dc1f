/// \file
/// The signature of a CPU kernel, and the symbols of a compiled model's object.

#ifndef INGOT_RUNTIME_ABI_KERNEL_H
#define INGOT_RUNTIME_ABI_KERNEL_H

#include <cstddef>
#include <cstdint>

namespace ingot::abi {

/// Raised whenever a runtime would misread a program of the version before.
inline constexpr uint32_t ProgramVersion = 1;

/// The alignment of arenas and of workers' scratch memory.
inline constexpr size_t ArenaAlignment = 256;

/// Runs the groups from \p Begin up to \p End. \p Arguments holds one address
/// for each slice of the launch.
using CpuKernel = void (*)(void *const *Arguments, int64_t Begin, int64_t End,
                           void *Scratch);

/// What the compiler's object file defines, under the name ImageSymbol.
struct Image {
  const char *Program; ///< A serialized abi::Program.
  uint64_t ProgramBytes;
  const CpuKernel *Kernels; ///< In the order of Program.kernels, on a CPU.
};

inline constexpr const char *ImageSymbol = "IngotImage";

} // namespace ingot::abi

#endif // INGOT_RUNTIME_ABI_KERNEL_H
