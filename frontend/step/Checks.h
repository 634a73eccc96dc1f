/// \file
/// Range checks on indices, as plain dataflow.

#ifndef INGOT_FRONTEND_STEP_CHECKS_H
#define INGOT_FRONTEND_STEP_CHECKS_H

#include "frontend/elaborate/Elaborator.h"
#include "frontend/step/Graph.h"

namespace ingot::frontend {

/// Scalars for the three fault reports of Names.h. Position and Index are null
/// with no check, and Code too if nothing can
/// fail.
struct Fault {
  mlir::Value Code, Position, Index;
};

/// Writes the fault reports, unless an earlier step has. The result is true if
/// there is no fault, old or new.
mlir::Value reportFault(EntryBuilder &B, Fault Now);

/// The checks of all entries, numbered once.
class Checks {
public:
  explicit Checks(const Compilation &Shared) : Shared(Shared) {}

  /// Appends to \p E's graph, where \p B inserts, the search for the first bad
  /// index. In evaluation only \p Rows rows count; in training it is null.
  Fault findFault(nn::Builder &B, Elaborator &E, mlir::Value Rows);
  void declare(mlir::OpBuilder &B) const;

private:
  Fault search(nn::Builder &B, BatchAxis &Batch, const IndexUse &Use,
               mlir::Value Counted);

  /// What, source, limit, elements in a row, and location.
  using Description =
      std::tuple<std::string, std::string, int64_t, int64_t, std::string>;

  const Compilation &Shared;
  llvm::MapVector<Description, mlir::Location, std::map<Description, unsigned>>
      Known;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_STEP_CHECKS_H
