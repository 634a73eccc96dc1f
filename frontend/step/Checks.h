/// \file
/// Range checks on indices, as plain dataflow.

#ifndef INGOT_FRONTEND_STEP_CHECKS_H
#define INGOT_FRONTEND_STEP_CHECKS_H

#include "frontend/elaborate/Elaborator.h"
#include "frontend/step/Graph.h"

namespace ingot::frontend {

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
  explicit Checks(const Compilation &Shared) : Shared(Shared) {}

  /// Appends to \p E's graph, where \p B inserts, the search for the first bad
  /// index. In evaluation only \p Rows rows count; in training it is null.
  Fault findFault(nn::Builder &B, Elaborator &E, mlir::Value Rows) {
    return findFault(B, E, Rows, E.findings().Terms);
  }
  /// The same, among only the indices that \p Terms depend on.
  Fault findFault(nn::Builder &B, Elaborator &E, mlir::Value Rows,
                  llvm::ArrayRef<Term> Terms);
  /// Also declares the checks on options.
  void declare(mlir::OpBuilder &B) const;

private:
  /// With \p FirstSample, the position counts from the whole batch's start.
  Fault search(nn::Builder &B, BatchAxis &Batch, const IndexUse &Use,
               mlir::Value Counted, mlir::Value FirstSample);

  /// What, source, limit, elements in a row, and location.
  using Description =
      std::tuple<std::string, std::string, int64_t, int64_t, std::string>;

  const Compilation &Shared;
  llvm::MapVector<Description, mlir::Location, std::map<Description, unsigned>>
      Known;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_STEP_CHECKS_H
