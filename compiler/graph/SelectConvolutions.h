/// \file
/// The last step in choosing a library's convolutions.

#ifndef INGOT_COMPILER_GRAPH_SELECTCONVOLUTIONS_H
#define INGOT_COMPILER_GRAPH_SELECTCONVOLUTIONS_H

#include "dialects/nn/Ops.h"

namespace ingot {

/// Gives the operands and the result one type, as cuDNN needs, with no rounding
/// that the graph does not state. Casts must have been simplified.
void settleTypes(nn::LibraryConvOp Call);

} // namespace ingot

#endif // INGOT_COMPILER_GRAPH_SELECTCONVOLUTIONS_H
