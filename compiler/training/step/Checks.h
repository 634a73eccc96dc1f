/// \file
/// Range checks on indices, as plain dataflow.

#ifndef INGOT_COMPILER_TRAINING_STEP_CHECKS_H
#define INGOT_COMPILER_TRAINING_STEP_CHECKS_H

#include "compiler/training/step/Graph.h"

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

/// The input whose elements \p Indices are, if they are just rearranged or
/// cast.
llvm::StringRef findSourceInput(mlir::Value Indices);

/// The checks of all entries, numbered once.
class Checks {
public:
  explicit Checks(const Model &Source) : Source(Source) {}

  /// Appends to \p E's graph, where \p B inserts, the search for the first bad
  /// index. In evaluation only \p Rows rows count; in training it is null.
  Fault findFault(nn::Builder &B, Elaboration &E, mlir::Value Rows) {
    return findFault(B, E, Rows, E.findings().Terms);
  }
  /// The same, among only the indices that \p Terms depend on.
  Fault findFault(nn::Builder &B, Elaboration &E, mlir::Value Rows,
                  llvm::ArrayRef<Term> Terms);
  void declare(mlir::OpBuilder &B) const;

private:
  /// With \p FirstSample, the position counts from the whole batch's start.
  Fault search(nn::Builder &B, BatchAxis &Batch, const IndexUse &Use,
               mlir::Value Counted, mlir::Value FirstSample);

  /// What, source, limit, elements in a row, and location.
  using Description =
      std::tuple<std::string, std::string, int64_t, int64_t, std::string>;

  const Model &Source;
  llvm::MapVector<Description, mlir::Location, std::map<Description, unsigned>>
      Known;
};

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_CHECKS_H
