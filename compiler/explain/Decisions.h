/// \file
/// Collects what each pass decided.

#ifndef INGOT_COMPILER_EXPLAIN_DECISIONS_H
#define INGOT_COMPILER_EXPLAIN_DECISIONS_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"

#include <vector>

namespace ingot {

struct Decision {
  std::string Pass, Text;
  /// Either may be empty.
  std::string Layer = {}, Line = {};
};

/// Keeps the remarks that passes emit while it lives. For a pass that decides
/// the same thing many times and so emits none, it sums up the module instead.
class DecisionLog {
public:
  explicit DecisionLog(mlir::ModuleOp Module);

  /// Call it after each pass.
  void finish(llvm::StringRef Pass);

  std::vector<Decision> Decisions;

private:
  /// Counts of the ops that the summaries speak of.
  struct Census {
    int64_t Ops = 0, Products = 0, Reductions = 0;
    int64_t Convolutions = 0;
    int64_t Gemms = 0, Epilogues = 0, Fusions = 0, Overwrites = 0;
    int64_t Routines = 0, Calls = 0, Cohorts = 0, InCohorts = 0;
  };
  Census count();
  std::string summarize(llvm::StringRef Pass, const Census &After);

  mlir::ModuleOp Module;
  mlir::ScopedDiagnosticHandler Listener;
  Census Before;
  /// How many decisions have their pass.
  size_t Finished = 0;
};

} // namespace ingot

#endif // INGOT_COMPILER_EXPLAIN_DECISIONS_H
