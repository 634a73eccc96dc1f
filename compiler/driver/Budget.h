/// \file
/// Applies a model's `memory` budget.

#ifndef INGOT_COMPILER_DRIVER_BUDGET_H
#define INGOT_COMPILER_DRIVER_BUDGET_H

#include "compiler/budget/Machine.h"
#include "compiler/driver/Compile.h"
#include "compiler/explain/Decisions.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// Runs the front end again for a micro-batch, in silence. It gives null if the
/// model does not allow that size.
using Elaborate =
    llvm::function_ref<mlir::OwningOpRef<mlir::ModuleOp>(int64_t MicroBatch)>;

/// An error in the model, whose text is complete and starts with its place.
class Refusal : public llvm::ErrorInfo<Refusal, llvm::StringError> {
public:
  static char ID;
  explicit Refusal(const llvm::Twine &Text)
      : ErrorInfo(Text, llvm::inconvertibleErrorCode()) {}
};

/// If \p Module, fresh from the front end, has a budget, replaces it with the
/// fastest form that fits and says why, or else gives a Refusal.
llvm::Expected<std::optional<Decision>>
fitToBudget(mlir::OwningOpRef<mlir::ModuleOp> &Module,
            const CompileOptions &Options, Elaborate Again);

Machine describeMachine(const CompileOptions &Options);

/// Runs the passes up to `plan-memory`, without the verifier.
mlir::LogicalResult
planMemory(mlir::ModuleOp Module, const CompileOptions &Options,
           llvm::function_ref<void(llvm::StringRef Stage)> AfterEach = nullptr);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_BUDGET_H
