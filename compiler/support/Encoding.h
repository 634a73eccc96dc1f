/// \file
/// Types, slices and places, as the runtime's messages hold them.

#ifndef INGOT_COMPILER_SUPPORT_ENCODING_H
#define INGOT_COMPILER_SUPPORT_ENCODING_H

#include "dialects/exec/Ops.h"
#include "runtime/abi/program.pb.h"

namespace ingot {

/// `file:line:column`, or nothing.
std::string encode(mlir::Location Loc);
abi::ElementType encode(mlir::Type Element);
void encode(exec::SliceAttr Slice, abi::Slice &Out);

} // namespace ingot

#endif // INGOT_COMPILER_SUPPORT_ENCODING_H
