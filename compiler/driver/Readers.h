/// \file
/// Writes what the `exec` dialect says about data as parts of the Program.

#ifndef INGOT_COMPILER_DRIVER_READERS_H
#define INGOT_COMPILER_DRIVER_READERS_H

#include "dialects/exec/Ops.h"
#include "runtime/abi/program.pb.h"

namespace ingot {

/// All but its location.
abi::Reader encodeReader(exec::ReaderOp Op);
abi::InputUse encodeUse(exec::InputUseOp Op);
abi::Holdout encodeHoldout(exec::HoldoutAttr Holdout);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_READERS_H
