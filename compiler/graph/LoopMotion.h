/// \file
/// Moves work out of loops.

#ifndef INGOT_COMPILER_GRAPH_LOOPMOTION_H
#define INGOT_COMPILER_GRAPH_LOOPMOTION_H

#include "dialects/nn/Ops.h"

namespace ingot {

enum class Motion : uint8_t {
  /// What is the same in every turn.
  Invariants,
  /// Also what needs no carried value, before the loop and for all turns at
  /// once; and likewise after it, what no later turn needs.
  Turns,
};

/// Does so for every loop that is not lean, and drops from all
/// what nothing uses. Gives how many ops moved out that are worth a kernel.
int64_t moveOutOfLoops(mlir::ModuleOp Module, Motion Moved);

} // namespace ingot

#endif // INGOT_COMPILER_GRAPH_LOOPMOTION_H
