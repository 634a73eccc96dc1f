/// \file
/// The variables of an nn.loop, and how one is built.

#ifndef INGOT_DIALECTS_NN_LOOPS_H
#define INGOT_DIALECTS_NN_LOOPS_H

#include "dialects/nn/Builder.h"
#include "mlir/IR/IRMapping.h"

namespace ingot::nn {

struct Variable {
  enum Kind : uint8_t { Carried, Sliced, Fixed, Stacked };

  Kind Is;
  unsigned Number;

  std::string symbol() const;
  bool isWritten() const { return Is == Carried || Is == Stacked; }
  /// Whether the tensor outside has a place for each turn.
  bool isPerTurn() const { return Is == Sliced || Is == Stacked; }
};

/// The variable that \p Op, which may be null, reads or writes.
std::optional<Variable> findVariable(mlir::Operation *Op);

/// Its operand or, if it is stacked, its result. Null if \p Loop lacks it.
mlir::Value getOutside(LoopOp Loop, Variable Named);
/// The operand behind \p Read, and the result of \p Write, which are a loop's.
mlir::OpOperand &getOperandFor(ReadOp Read);
mlir::OpResult getResultFor(WriteOp Write);
/// Gives \p Loop one more fixed operand, and reads it where \p B inserts.
ReadOp addFixed(mlir::OpBuilder &B, mlir::Location Loc, LoopOp Loop,
                mlir::Value Outside);
/// \p Outside, a value of the entry, as the ops of \p Graph can use it.
mlir::Value bringInto(mlir::Block *Graph, mlir::Value Outside);
/// The read of a global behind \p V, through loops that hold it fixed, or null.
ReadOp findGlobalRead(mlir::Value V);
/// The write behind each result.
llvm::SmallVector<WriteOp> getWrites(LoopOp Loop);

/// The graph of \p Root, if it is an entry or a loop, and of each one within
/// it. A loop's precedes the graph that holds it.
llvm::SmallVector<mlir::Block *> listGraphs(mlir::Operation *Root);

/// \p Sizes behind an axis of \p Times.
Shape prependAxis(int64_t Times, llvm::ArrayRef<int64_t> Sizes);

/// Appends to the graph of a loop that does not exist yet. Its ops may use
/// values from outside, which become fixed.
class LoopBuilder : public Builder {
public:
  LoopBuilder(mlir::Location Loc, int64_t Times, bool Reverse = false,
              bool Lean = false);
  /// For a loop with the turns of \p Like.
  explicit LoopBuilder(LoopOp Like)
      : LoopBuilder(Like.getLoc(), Like.getTimes(), Like.getReverse(),
                    Like.getLean()) {
    Streams = Like.getStreams();
  }

  /// The value of a new carried variable, in the shape of \p Initial.
  Expr carry(mlir::Value Initial);
  /// Gives \p Old, which carry() gave, its value for the next turn.
  void setNext(mlir::Value Old, mlir::Value Next);
  /// The turn's place along the first axis of \p Whole.
  Expr take(mlir::Value Whole);
  /// Has the loop stack \p Each, once however often it is asked.
  void stack(mlir::Value Each);

  /// Copies \p Ops, which are in order and may be reads of another loop. Those
  /// that \p Copies lacks become the same variables here.
  void copy(llvm::ArrayRef<mlir::Operation *> Ops, mlir::IRMapping &Copies);

  LoopOp finish(mlir::OpBuilder &Outer);
  /// Once it is finished: the last value of \p Old, and all those of \p Each.
  mlir::Value getLast(mlir::Value Old) const;
  mlir::Value getStacked(mlir::Value Each) const;

private:
  Expr read(Variable Named, mlir::Type Tensor);
  void isolate();
  mlir::Value bringIn(mlir::Value Outside, mlir::IRMapping &Inside);

  mlir::Location Whole;
  int64_t Times;
  bool Reverse, Lean, Streams = false;
  mlir::Region Graph;
  llvm::SmallVector<mlir::Value> Initials, Nexts, Sliced, Fixed, Stacked;
  /// The numbers of the carried, by their reads, and of the stacked.
  llvm::DenseMap<mlir::Value, unsigned> CarriedNumbers, StackedNumbers;
  llvm::DenseMap<mlir::Value, mlir::Value> Slices;
  LoopOp Built;
};

} // namespace ingot::nn

#endif // INGOT_DIALECTS_NN_LOOPS_H
