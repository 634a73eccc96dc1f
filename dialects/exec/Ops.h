/// \file
/// The exec dialect: what the runtime does, in order.

#ifndef INGOT_DIALECTS_EXEC_OPS_H
#define INGOT_DIALECTS_EXEC_OPS_H

#include "dialects/nn/Ops.h"

#include "dialects/exec/Dialect.h.inc"
#include "dialects/exec/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/exec/Attributes.h.inc"

#define GET_OP_CLASSES
#include "dialects/exec/Ops.h.inc"

namespace ingot::exec {

/// The integers that `count-work` leaves on a command.
inline constexpr llvm::StringLiteral FlopsAttribute = "exec.flops";
inline constexpr llvm::StringLiteral BytesAttribute = "exec.bytes";

} // namespace ingot::exec

#endif // INGOT_DIALECTS_EXEC_OPS_H
