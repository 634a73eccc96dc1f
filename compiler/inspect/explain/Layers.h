/// \file
/// The table of a model's layers.

#ifndef INGOT_COMPILER_INSPECT_EXPLAIN_LAYERS_H
#define INGOT_COMPILER_INSPECT_EXPLAIN_LAYERS_H

#include "compiler/analysis/Work.h"
#include "dialects/exec/Ops.h"

#include <vector>

namespace ingot {

/// Each figure includes the layers within.
struct Layer {
  /// Empty for the whole model.
  std::string Path;
  unsigned Depth = 0;
  /// Of the last value that it computes, for one micro-batch.
  mlir::Type Output = {};
  int64_t Parameters = 0;
  /// Of a whole step, over all replicas.
  double Flops = 0;
  /// What it has computed for one micro-batch and is still in memory when the
  /// backward pass begins.
  int64_t SavedBytes = 0;
};

/// The type of a layer whose last op is \p Last.
mlir::Type getOutput(mlir::Operation &Last);

/// The whole model and then its layers, each before those within it, with their
/// outputs and parameters. After `autodiff` the outputs are unknown.
std::vector<Layer> findLayers(mlir::ModuleOp Module);

/// Which launch of \p List starts the backward pass.
std::optional<unsigned> findBackwardStart(exec::CommandsOp List,
                                          const WorkTable &Routines);

/// Fills in the rest from the module as `plan-memory` leaves it.
void addCosts(llvm::MutableArrayRef<Layer> Layers, mlir::ModuleOp Module);

/// What the whole model has beyond its layers, as one more outermost layer.
Layer findRemainder(llvm::ArrayRef<Layer> Layers);

} // namespace ingot

#endif // INGOT_COMPILER_INSPECT_EXPLAIN_LAYERS_H
