/// \file
/// Finds the elements of each tensor that can affect what counts.

#ifndef INGOT_COMPILER_ANALYSIS_REACH_H
#define INGOT_COMPILER_ANALYSIS_REACH_H

#include "dialects/nn/Builder.h"

namespace ingot {

/// Follows the conditions of `select` ops backwards, by the axis rules. It may
/// take an element to matter that does not, and never the reverse.
class Reach {
public:
  /// Every element of \p Roots counts.
  Reach(mlir::Block &Graph, mlir::ValueRange Roots);

  /// Some places of a mask, and those of a tensor that run with them.
  struct Piece {
    int64_t MaskStride, Size, Stride;
    /// If set, the stride is among the turns of that loop.
    mlir::Operation *Turns = nullptr;
  };
  /// An element passes if the mask is `Holds` anywhere that its pieces allow.
  struct Test {
    mlir::Value Mask;
    bool Holds;
    /// Whether the mask depends only on inputs and options. Any other may be
    /// large, and is dropped once the tensor no longer has all its axes.
    bool IsGiven;
    llvm::SmallVector<Piece, 2> Pieces;
  };
  /// An element matters if it passes all the tests of any one clause.
  using Clause = llvm::SmallVector<Test, 1>;
  using Extent = llvm::SmallVector<Clause, 1>;

  /// What matters of \p V, or of an operand through that one use.
  Extent find(mlir::Value V) const { return Known.lookup(V); }
  Extent find(mlir::OpOperand &Use) const;
  /// What matters within the turns of a value that a loop only stacks, or else
  /// find().
  Extent findInTurns(mlir::Value V) const;

  /// Whether some element is known not to matter, and not only if none does.
  static bool isPartial(const Extent &Within);
  /// Booleans in the shape of \p Like that are true \p Within, or null if all
  /// are. \p Fetch gives each mask as \p B can use it.
  static mlir::Value
  build(nn::Builder &B, const Extent &Within, mlir::Value Like,
        llvm::function_ref<mlir::Value(mlir::Value)> Fetch = nullptr);

private:
  void visit(mlir::Block &Graph);
  void visit(nn::LoopOp Loop);
  std::optional<Test> makeTest(nn::SelectOp Choice, bool Holds) const;

  mlir::Block &Whole;
  llvm::DenseSet<mlir::Value> Given;
  llvm::DenseMap<mlir::Value, Extent> Known;
  llvm::DenseMap<mlir::OpOperand *, Extent> OfLoops;
};

/// Whether a weight's gradient from \p Op sums products with its other
/// operands.
bool contracts(mlir::Operation *Op);

/// The values of \p Graph that may not be finite where a mask excludes them:
/// what follows from inputs, infinities and a sample's functions with poles, up
/// to the next op that contracts.
llvm::DenseSet<mlir::Value> findUnbounded(mlir::Block &Graph);

} // namespace ingot

#endif // INGOT_COMPILER_ANALYSIS_REACH_H
