/// \file
/// What a training step asks of the `train` block.

#ifndef INGOT_FRONTEND_VALUES_UPDATERULE_H
#define INGOT_FRONTEND_VALUES_UPDATERULE_H

#include "frontend/values/Findings.h"

namespace ingot::frontend {

/// Each call appends to one graph.
class UpdateRule {
public:
  virtual ~UpdateRule() = default;

  /// Gives the parameters that `freeze` names their role, once the model has
  /// declared them.
  virtual void freeze() = 0;

  /// Whether `ema` is given.
  virtual bool averages() const = 0;
  /// 1 less that decay: an f32 scalar, or null.
  virtual mlir::Value readAveragingRate() = 0;
  /// An f32 scalar, or null.
  virtual mlir::Value readClip() = 0;

  /// Gives each parameter its optimizer. The result is the first one's `rate`,
  /// or 0 if that is not one number.
  virtual mlir::Value chooseOptimizers() = 0;
  /// The next weight of \p Parameter, by its optimizer. That may ask
  /// \p UsedRows for a boolean for each row of an embedding: whether the batch
  /// has looked it up. It is null for any other parameter.
  virtual mlir::Value update(const Persistent &Parameter, mlir::Value Weight,
                             mlir::Value Gradient,
                             llvm::function_ref<mlir::Value()> UsedRows) = 0;
  /// What those calls have declared.
  virtual const std::deque<Slot> &state() const = 0;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_VALUES_UPDATERULE_H
