/// \file
/// Runs a partitioned graph for all parts of a batch, as a grad op.

#ifndef INGOT_COMPILER_TRAINING_STEP_PARTS_H
#define INGOT_COMPILER_TRAINING_STEP_PARTS_H

#include "compiler/training/step/Checks.h"

namespace ingot::step {

/// Holds a value of a part's graph, and then what stands for it outside.
struct Yielded {
  mlir::Value *Place;
  /// `same` is for a value of the whole batch, such as Partition::whole gives.
  nn::Merge Kind;
};

/// The parts that one replica runs: \p Rows samples, \p MicroBatch at a time,
/// out of \p Batch. This puts their scalars at the start of \p Graph.
Part makeParts(mlir::Block &Graph, int64_t Batch, int64_t Rows,
               int64_t MicroBatch);

/// Adds those of \p Found that can happen to \p Values.
void yieldFaults(Checks::Faults &Found, llvm::SmallVectorImpl<Yielded> &Values);

struct GradPlan {
  int64_t Parts = 1;
  /// Among replicas or parts.
  bool IsSplit = false;
  /// Values of the graph that become its arguments, and what they are outside.
  llvm::SmallVector<mlir::Value> Inside = {}, Parameters = {};
  /// One for each of the first values.
  llvm::SmallVector<mlir::Value> Seeds = {};
  /// For each of those, unless all reach every parameter; see nn.grad.
  llvm::SmallVector<mlir::Attribute> Reaches = {};
};

/// Makes \p Body the region of a grad op. What follows from sums over all
/// parts, and no part needs back, comes after that op, and runs once.
nn::GradOp wrapInGrad(nn::Builder &B, mlir::Region &Body,
                      llvm::ArrayRef<Yielded> Values, const GradPlan &Plan);

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_PARTS_H
