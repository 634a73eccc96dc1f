/// \file
/// The sums and counts behind `minimize` and `metric` lines.

#ifndef INGOT_COMPILER_TRAINING_STEP_MEANS_H
#define INGOT_COMPILER_TRAINING_STEP_MEANS_H

#include "compiler/training/step/Formula.h"

namespace ingot::step {

/// An f32 sum, and an i64 count or the f32 sum of class weights. Both are
/// scalars.
struct Tally {
  mlir::Value Sum, Count;
};

/// Over the whole batch, of what the mask keeps.
Tally tally(nn::Builder &B, const Term &Line);

/// The means of all entries. A metric is known by its name, and a term of the
/// loss by its order.
class Means {
public:
  /// A line whose tally is null has a formula in this entry.
  void report(EntryBuilder &B, llvm::ArrayRef<Term> Terms,
              llvm::ArrayRef<Tally> Tallies);
  /// Reports \p Values, which are what the \p Host formula of \p Line takes
  /// from the device. A value for each sample is padded to \p MostRows.
  void report(EntryBuilder &B, const Term &Line, const Formula &Host,
              llvm::ArrayRef<mlir::Value> Values, int64_t MostRows);
  /// Declares each mean, and has each entry report its tally, or else zeros.
  void declare(mlir::OpBuilder &B) const;

private:
  struct Mean {
    std::string Name;
    mlir::Location Loc;
    llvm::SmallDenseMap<mlir::Operation *, Tally> Tallies{};
    /// In any entry.
    bool IsWeighted = false;
    mlir::ArrayAttr Training = {}, Validation = {};
    /// The reports of those.
    std::map<std::string, mlir::RankedTensorType> Taken = {};
  };

  Mean &find(const std::string &Stem, const Term &Line);

  /// By the stem of their reports' names.
  llvm::MapVector<std::string, Mean, std::map<std::string, unsigned>> Known;
  std::vector<nn::EntryOp> Entries;
};

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_MEANS_H
