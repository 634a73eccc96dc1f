/// \file
/// The temporaries of an outlined graph, and when each is live.

#ifndef INGOT_COMPILER_ANALYSIS_LIFETIMES_H
#define INGOT_COMPILER_ANALYSIS_LIFETIMES_H

#include "compiler/analysis/ArenaPacking.h"
#include "dialects/nn/Ops.h"

#include <vector>

namespace ingot {

struct Lifetimes {
  /// A time counts the steps before it, and a horizontal group as one.
  std::vector<Buffer> Buffers;
  /// Of each result that has no home. One that takes an operand's place has
  /// that operand's buffer, and the tensors of a bucket share one.
  llvm::DenseMap<mlir::Value, unsigned> BufferOf;
  llvm::DenseMap<mlir::Value, int64_t> OffsetOf;
  /// The buffer that holds all the temporaries of a loop, if it has any.
  llvm::DenseMap<mlir::Operation *, unsigned> ScratchOf;
};

/// Whether the device does something for \p Op, of an outlined graph.
inline bool isStep(mlir::Operation &Op) {
  return !llvm::isa<nn::ReadOp, nn::DataOp, nn::WriteOp>(Op);
}

/// The bytes of all replicas' \p Share, which may be more than the whole's.
int64_t countPadded(mlir::Value Share);

/// Of the temporaries on the device or, with \p OnHost, of those beside it.
Lifetimes findLifetimes(mlir::Block &Graph, const mlir::SymbolTable &Symbols,
                        bool OnHost = false);

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_LIFETIMES_H
