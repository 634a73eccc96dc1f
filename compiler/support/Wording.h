/// \file
/// How reports spell amounts and places.

#ifndef INGOT_COMPILER_SUPPORT_WORDING_H
#define INGOT_COMPILER_SUPPORT_WORDING_H

#include "compiler/support/Labels.h"
#include "runtime/abi/Amounts.h"

#include <string>

namespace ingot {

using abi::formatBytes;
/// The least whole number of KiB or MiB that holds \p Bytes, as a model file
/// would give it.
std::string formatBudget(int64_t Bytes);
/// As in `6.74 G`, and in full below a million.
std::string formatCount(double Count);
std::string formatSeconds(double Seconds);
/// As in `f32[12, 64]`.
std::string formatType(mlir::Type Tensor);
/// As in `1 kernel` and `2 kernels`.
std::string formatNoun(int64_t Count, llvm::StringRef One,
                       llvm::StringRef Many);

/// Protobuf and JSON want UTF-8, which a file's name need not be.
std::string toText(llvm::StringRef Bytes);

/// `file:line:column`, or nothing.
std::string lineOf(mlir::Location Loc);

} // namespace ingot

#endif // INGOT_COMPILER_SUPPORT_WORDING_H
