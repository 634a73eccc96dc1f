/// \file
/// Spares a graph the work at the ends of its axes that padding fills.

#ifndef INGOT_COMPILER_GRAPH_CUTTAILS_H
#define INGOT_COMPILER_GRAPH_CUTTAILS_H

#include "dialects/nn/Axes.h"

namespace ingot {

/// Makes each op of \p Graph as short as its users allow, and as the constant
/// tail of its result does. What the graph computes stays the same.
void cutTails(mlir::Block &Graph);

} // namespace ingot

#endif // INGOT_COMPILER_GRAPH_CUTTAILS_H
