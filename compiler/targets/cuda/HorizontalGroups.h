/// \file
/// Finds the kernels that can run at the same time, as one launch.

#ifndef INGOT_COMPILER_TARGETS_CUDA_HORIZONTALGROUPS_H
#define INGOT_COMPILER_TARGETS_CUDA_HORIZONTALGROUPS_H

#include "compiler/analysis/ArenaPacking.h"
#include "mlir/IR/Operation.h"

#include <optional>
#include <vector>

namespace ingot {

/// A kernel, known by its place in a list.
struct Task {
  /// Only tasks of one kind form a horizontal group. One with no kind never
  /// moves.
  std::optional<int64_t> Kind;
  /// The earlier tasks that it must follow.
  llvm::SmallVector<unsigned> Follows;
  /// The temporaries that it reads, and those that it is first to write.
  llvm::SmallVector<unsigned> Reads, Creates;
  /// Whether a collective waits for its results.
  bool IsAwaited = false;
};

struct TaskList {
  std::vector<Task> Tasks;
  /// The temporaries, whose times are places in the list.
  std::vector<Buffer> Buffers;
};

/// The size of the arena that \p Buffers need.
int64_t measureArena(llvm::ArrayRef<Buffer> Buffers);

/// For each task the place at which it runs: its own, or that of a task which
/// it joins. The list has an arena of \p ArenaBytes, which may grow a little.
std::vector<unsigned> findHorizontalGroups(const TaskList &List,
                                           int64_t ArenaBytes);

} // namespace ingot

#endif // INGOT_COMPILER_TARGETS_CUDA_HORIZONTALGROUPS_H
