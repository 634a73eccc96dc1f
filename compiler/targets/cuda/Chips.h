/// \file
/// The chips that there is code for, and the cards that have them.

#ifndef INGOT_COMPILER_TARGETS_CUDA_CHIPS_H
#define INGOT_COMPILER_TARGETS_CUDA_CHIPS_H

#include "compiler/targets/Target.h"

namespace ingot::cuda {

/// The first chip with the asynchronous copies and the tensor cores that tiled
/// kernels use.
inline constexpr unsigned FirstWithTiles = 80;

/// From as in `sm_80,sm_90`, in ascending order.
llvm::Expected<std::vector<unsigned>> parseChips(llvm::StringRef Names);

/// Those that serve \p Installed best, of all that the toolkit can assemble
/// for. Without a toolkit there are none.
std::optional<std::vector<unsigned>>
chooseChips(llvm::ArrayRef<unsigned> Installed);

/// What one multiprocessor of a chip holds.
struct Multiprocessor {
  static Multiprocessor of(unsigned Chip);

  int64_t Threads, SharedBytes;
};

/// The shared memory that a block may take, so that two run side by side on
/// each of \p Chips, and one on any chip that their PTX may meet.
int64_t findSharedBudget(llvm::ArrayRef<unsigned> Chips);

/// From the least memory to the most.
llvm::ArrayRef<Card> listCards();

} // namespace ingot::cuda

#endif // INGOT_COMPILER_TARGETS_CUDA_CHIPS_H
