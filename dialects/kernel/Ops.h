/// \file
/// The kernel dialect: the body of one launch, for any target.

#ifndef INGOT_DIALECTS_KERNEL_OPS_H
#define INGOT_DIALECTS_KERNEL_OPS_H

#include "dialects/nn/Ops.h"

#include "dialects/kernel/Dialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/kernel/Types.h.inc"

#define GET_OP_CLASSES
#include "dialects/kernel/Ops.h.inc"

namespace ingot::kernel {

/// On a function that is launched: its `groups`, `grain`, `scratch` and
/// `lanes`.
inline constexpr llvm::StringLiteral LaunchAttribute = "kernel.launch";

} // namespace ingot::kernel

#endif // INGOT_DIALECTS_KERNEL_OPS_H
