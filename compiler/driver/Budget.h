/// \file
/// Applies a model's `memory` budget.

#ifndef INGOT_COMPILER_DRIVER_BUDGET_H
#define INGOT_COMPILER_DRIVER_BUDGET_H

#include "compiler/budget/Search.h"
#include "compiler/driver/Compile.h"
#include "compiler/support/Remarks.h"
#include "frontend/syntax/Snapshot.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// An error in the model, whose text is complete and starts with its place.
class Refusal : public llvm::ErrorInfo<Refusal, llvm::StringError> {
public:
  static char ID;
  Refusal(const llvm::Twine &Text, int64_t LeastBytes)
      : ErrorInfo(Text, llvm::inconvertibleErrorCode()),
        LeastBytes(LeastBytes) {}

  /// The smallest budget that would do.
  int64_t LeastBytes;
};

/// If \p Module, fresh from \p Source, has a budget, replaces it with the
/// fastest form that fits and says why, or else gives a Refusal. If it
/// \p Advises, that names the replicas that would fit.
llvm::Expected<std::optional<PassRemark>>
fitToBudget(mlir::OwningOpRef<mlir::ModuleOp> &Module,
            const frontend::Snapshot &Source, const CompileOptions &Options,
            bool Advises = true);

/// \p Module, fresh from \p Source, with the settings of \p Chosen. Null if the
/// model does not allow them.
mlir::OwningOpRef<mlir::ModuleOp> applyChoice(mlir::ModuleOp Module,
                                              const frontend::Snapshot &Source,
                                              const Choice &Chosen);

/// No more are ever advised.
inline constexpr int64_t MostReplicas = 1024;

/// The fewest replicas with which \p Source fits its budget, under any
/// sharding. They divide \p Batch, and are at least \p Least.
std::optional<int64_t> findFewestReplicas(mlir::MLIRContext &Context,
                                          const frontend::Snapshot &Source,
                                          const CompileOptions &Options,
                                          int64_t Batch, int64_t Least);

/// Runs the passes up to `plan-memory`, and measures the step. It leaves the
/// verifier out, unless the program came as a dumped stage.
llvm::Expected<Measures> planAndMeasure(
    mlir::ModuleOp Module, const CompileOptions &Options,
    llvm::function_ref<void(llvm::StringRef Stage)> AfterEach = nullptr);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_BUDGET_H
