/// \file
/// What a run of the `model` block declares, besides the ops that it builds.

#ifndef INGOT_FRONTEND_VALUES_FINDINGS_H
#define INGOT_FRONTEND_VALUES_FINDINGS_H

#include "frontend/values/Registry.h"

namespace ingot::frontend {

/// The number of a node in a CallTrace.
using Origin = size_t;

/// A persistent tensor within one graph.
struct Slot {
  Persistent *Tensor;
  /// Its value before the step, and after the `<-` lines so far.
  mlir::Value Old, Current;
  /// Null in evaluation, which runs no initializer.
  mlir::Value Initial;
  /// What made Current.
  Origin From = 0;
};

/// A `metric` line or, with no name, a `minimize` line.
struct Term {
  std::string Name;
  /// Values is f32. Mask is null, or broadcasts to it.
  mlir::Value Values, Mask;
  Span Where, MaskWhere;
  mlir::Location Loc;
  Origin From = 0;
  /// If not null, the mean divides by the sum of these, which are like Values.
  mlir::Value Weights = {};
  /// The globs after `for`, if any.
  std::vector<std::string> Globs = {};
};

/// An `output` line.
struct Prediction {
  std::string Name;
  mlir::Value Values;
  /// The input after `as`, or empty.
  llvm::StringRef CodedAs;
  Span Where;
  mlir::Location Loc;
  Origin From = 0;
};

/// Indices that may lie outside [0, Limit).
struct IndexUse {
  llvm::StringRef What;
  /// A copy that only the lookup uses or, for one in a loop, those of all
  /// turns.
  mlir::Value Indices;
  int64_t Limit;
  Span Where;
};

struct Findings {
  std::deque<Slot> Slots;
  std::vector<Term> Terms;
  std::vector<Prediction> Outputs;
  std::vector<IndexUse> IndexUses;
  /// The user's calls that take batch statistics.
  std::vector<Span> Norms;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_VALUES_FINDINGS_H
