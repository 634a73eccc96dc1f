/// \file
/// The sums and counts behind `minimize` and `metric` lines.

#ifndef INGOT_COMPILER_TRAINING_STEP_MEANS_H
#define INGOT_COMPILER_TRAINING_STEP_MEANS_H

#include "compiler/training/step/Graph.h"

namespace ingot::step {

/// An f32 sum and an i64 count, both scalars.
struct Tally {
  mlir::Value Sum, Count;
};

/// The sum of the \p Values that \p Mask keeps. A null mask keeps all.
mlir::Value sumKept(nn::Builder &B, mlir::Value Values, mlir::Value Mask);
/// How many places of the shape \p Sizes it keeps.
mlir::Value countKept(nn::Builder &B, llvm::ArrayRef<int64_t> Sizes,
                      mlir::Value Mask);

/// True in the first \p Rows rows of \p Like, which has a batch axis.
mlir::Value maskRows(nn::Builder &B, BatchAxis &Batch, mlir::Value Like,
                     mlir::Value Rows);

/// Tallies the first \p Rows rows of a batch. A term with no batch axis counts
/// once for each of them, so that a short batch weighs less.
Tally tallyRows(nn::Builder &B, BatchAxis &Batch, const Term &Line,
                mlir::Value Rows);

/// The means of all entries. A metric is known by its name, and a term of the
/// loss by its order.
class Means {
public:
  void report(EntryBuilder &B, llvm::ArrayRef<Term> Terms,
              llvm::ArrayRef<Tally> Tallies);
  /// Declares each mean, and has the entries that lack it report zeros.
  void declare(mlir::OpBuilder &B) const;

private:
  struct Mean {
    std::string Name;
    mlir::Location Loc;
    llvm::SmallVector<nn::EntryOp, 2> ReportedBy;
  };
  /// By the stem of their reports' names.
  llvm::MapVector<std::string, Mean, std::map<std::string, unsigned>> Known;
  std::vector<nn::EntryOp> Entries;
};

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_MEANS_H
