/// \file
/// The temporaries of an outlined entry, and when each is live.

#ifndef INGOT_COMPILER_ANALYSIS_LIFETIMES_H
#define INGOT_COMPILER_ANALYSIS_LIFETIMES_H

#include "compiler/analysis/ArenaPacking.h"
#include "dialects/nn/Ops.h"

#include <vector>

namespace ingot {

struct Lifetimes {
  /// A time counts the calls before it, and a horizontal group as one.
  std::vector<Buffer> Buffers;
  /// Of each result that lives in no global. One that overwrites an input has
  /// that input's buffer.
  llvm::DenseMap<mlir::Value, unsigned> BufferOf;
};

Lifetimes findLifetimes(nn::EntryOp Entry, const mlir::SymbolTable &Symbols);

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_LIFETIMES_H
