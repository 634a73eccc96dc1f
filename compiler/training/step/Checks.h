/// \file
/// Range checks on indices, as plain dataflow.

#ifndef INGOT_COMPILER_TRAINING_STEP_CHECKS_H
#define INGOT_COMPILER_TRAINING_STEP_CHECKS_H

#include "compiler/analysis/Reach.h"
#include "compiler/training/step/Partition.h"

namespace ingot::step {

/// Scalars for the three fault reports of Names.h, or nulls if nothing can
/// fail.
struct Fault {
  mlir::Value Code, Position, Index;
};

/// \p First if it is a fault, and otherwise \p Second.
Fault chooseFirst(nn::Builder &B, Fault First, Fault Second);
/// The fault of an earlier step, which comes before any other.
Fault readFault(EntryBuilder &B);
void reportFault(EntryBuilder &B, Fault Kept);
/// Reports \p Found, if anything can fail, unless an earlier batch has.
void keepFirstFault(EntryBuilder &B, Fault Found);

/// The input whose elements \p Indices are, if they are just rearranged or
/// cast.
llvm::StringRef findSourceInput(mlir::Value Indices);

/// A check in the graph of the whole batch.
struct Suspect {
  IndexUse Use;
  /// Booleans like the indices: which are out of range, and which of those
  /// matter, or null for all.
  mlir::Value IsBad, Matters;
};

/// Appends to \p Run's graph, where \p B inserts, a test of all the indices
/// that reach what \p Counted follows.
llvm::SmallVector<Suspect> findSuspects(nn::Builder &B, const Model &Source,
                                        const Elaboration &Run,
                                        const Reach &Counted);

/// The checks of all entries, numbered once.
class Checks {
public:
  /// The first bad index among a part's own, and among those that all know.
  struct Faults {
    Fault Own, Shared;
  };

  /// Appends the search where \p B inserts. With \p FirstSample, a position
  /// counts from the batch's start, and not from the part's.
  Faults search(nn::Builder &B, Partition &Parts, BatchAxis &Samples,
                llvm::ArrayRef<Suspect> Suspects, mlir::Value FirstSample);
  void declare(mlir::OpBuilder &B) const;

private:
  /// The samples of \p Indices lie \p Along.
  Fault search(nn::Builder &B, const IndexUse &Use, mlir::Value Indices,
               mlir::Value IsBad, nn::FlatAxis Along, mlir::Value FirstSample);

  /// What, source, limit, elements in a row, and location.
  using Description =
      std::tuple<std::string, std::string, int64_t, int64_t, std::string>;

  llvm::MapVector<Description, mlir::Location, std::map<Description, unsigned>>
      Known;
};

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_CHECKS_H
