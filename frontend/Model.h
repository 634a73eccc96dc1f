/// \file
/// The front end: it parses a model, and runs its code into graphs of nn.
/// Which graphs make a training step is not its concern.

#ifndef INGOT_FRONTEND_MODEL_H
#define INGOT_FRONTEND_MODEL_H

#include "frontend/syntax/Diagnostics.h"
#include "frontend/syntax/Limits.h"
#include "frontend/syntax/Snapshot.h"
#include "frontend/values/BatchAxis.h"
#include "frontend/values/Differentiator.h"
#include "frontend/values/Findings.h"
#include "frontend/values/Tuning.h"
#include "frontend/values/UpdateRule.h"
#include "mlir/IR/OwningOpRef.h"

namespace ingot::frontend {

struct Compilation;

/// One run of the `model` block.
class Elaboration {
public:
  virtual ~Elaboration() = default;

  virtual const Findings &findings() const = 0;
  virtual BatchAxis &batchAxis() = 0;
};

/// A model whose options, inputs, readers and settings are checked, and
/// declared in its module. A fault in it is thrown as a ModelError.
class Model {
public:
  Model(Compilation &Shared, mlir::ModuleOp Module, Tuning Chosen)
      : Shared(Shared), Module(Module), Chosen(Chosen) {}

  mlir::ModuleOp module() const { return Module; }
  const Tuning &tuning() const { return Chosen; }
  /// The `norm_group` setting.
  std::optional<int64_t> normGroup() const;
  /// What the elaborations so far have declared.
  const Registry &registry() const;

  /// It must precede run(), which has to know what is frozen.
  std::unique_ptr<UpdateRule> readUpdateRule(mlir::Block &Graph);
  /// Another that, once it is gone, has declared nothing.
  std::unique_ptr<UpdateRule> tryUpdateRule(mlir::Block &Graph);
  /// Appends the `model` block to \p Graph, for a batch of \p Rows. The first
  /// run must be one that trains.
  std::unique_ptr<Elaboration> run(mlir::Block &Graph, bool Training,
                                   int64_t Rows);

  /// Declares its fingerprints and the checks on its options, once all has run.
  void declareFingerprints(mlir::OpBuilder &B) const;
  void declareRequirements(mlir::OpBuilder &B) const;

  Span modelBlock() const;
  Span trainBlock() const;
  mlir::Location locate(Span Where) const;
  Span findSpan(mlir::Location Loc) const;
  /// Blames the line of \p Op, which has no derivative.
  [[noreturn]] void failUndifferentiable(mlir::Operation *Op) const;
  void warn(const Remark &Warning) const;

private:
  Compilation &Shared;
  mlir::ModuleOp Module;
  Tuning Chosen;
};

/// Parses the model of \p Source and has \p Assemble complete its module, which
/// is named after the file. A snapshot with no files gets them from the disk.
/// \p MicroBatch takes the place of that setting.
///
/// Errors and warnings go to \p Diagnostics. After an error the result is null.
mlir::OwningOpRef<mlir::ModuleOp>
elaborate(mlir::MLIRContext &Context, Snapshot &Source,
          std::optional<int64_t> MicroBatch, llvm::raw_ostream &Diagnostics,
          Differentiator Derive, llvm::function_ref<void(Model &)> Assemble);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_MODEL_H
