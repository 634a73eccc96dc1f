/// \file
/// The `explain` command.

#ifndef INGOT_COMPILER_INSPECT_EXPLAIN_EXPLAIN_H
#define INGOT_COMPILER_INSPECT_EXPLAIN_EXPLAIN_H

#include "compiler/budget/Links.h"
#include "compiler/driver/Compile.h"
#include "compiler/support/Remarks.h"
#include "frontend/syntax/Snapshot.h"

namespace ingot {

struct ExplainOptions {
  bool Json = false;
  LinkSpeeds Speeds = {};
  /// Whether to list all remarks, and not only the decisions.
  bool AllRemarks = false;
  /// The card to hold the plan against.
  std::optional<Card> On = std::nullopt;
  /// What to try other settings on. A dumped stage has none.
  const frontend::Snapshot *Source = nullptr;
};

/// Lowers \p Module as far as its plan of memory, which takes no toolkit, no
/// data and no memory for the model. \p Budget is what fitToBudget decided.
llvm::Error explain(mlir::ModuleOp Module, const CompileOptions &Options,
                    const std::optional<PassRemark> &Budget,
                    const ExplainOptions &Form, llvm::raw_ostream &Out);

} // namespace ingot

#endif // INGOT_COMPILER_INSPECT_EXPLAIN_EXPLAIN_H
