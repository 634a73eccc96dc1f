/// \file
/// Finds the tensors that are constant from some place on along an axis, as
/// padding makes them.

#ifndef INGOT_COMPILER_ANALYSIS_TAILS_H
#define INGOT_COMPILER_ANALYSIS_TAILS_H

#include "dialects/nn/Axes.h"

namespace ingot {

/// From the place From on, every element is Number.
struct Tail {
  nn::FlatAxis Along;
  int64_t From;
  double Number;
};

/// It follows constant pieces of concatenations forwards, and the masks that
/// compare a position with a length that those bound. It takes 0 times anything
/// to be 0.
class Tails {
public:
  explicit Tails(mlir::Block &Graph);

  llvm::ArrayRef<Tail> find(mlir::Value V) const;
  /// No element of \p V is greater.
  double findGreatest(mlir::Value V) const { return factsOf(V).Most; }

private:
  /// Each element is its place along an axis, plus Offset.
  struct Counter {
    nn::FlatAxis Along;
    double Offset;
  };
  struct Facts {
    double Least = -HUGE_VAL, Most = HUGE_VAL;
    std::optional<Counter> Counts = std::nullopt;
    llvm::SmallVector<Tail, 1> Ends = {};
  };

  const Facts &factsOf(mlir::Value V) const;
  /// The tail of \p V along that axis. A constant has one along any.
  std::optional<Tail> findAlong(mlir::Value V, nn::FlatAxis Along) const;
  Facts derive(mlir::Operation *Op) const;
  Facts deriveView(mlir::Operation *Op) const;
  Facts deriveConcat(nn::ConcatOp Op) const;
  Facts deriveReduction(nn::ReduceOp Op) const;
  Facts deriveBounds(mlir::Operation *Op) const;
  std::optional<Tail> deriveTail(mlir::Operation *Op, nn::FlatAxis Along) const;
  std::optional<Tail> compareWithCounter(nn::CompareOp Op) const;

  llvm::DenseMap<mlir::Value, Facts> Known;
};

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_TAILS_H
