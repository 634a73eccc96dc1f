/// \file
/// The tensors through which the training loop talks to a compiled step. Every
/// program has them, unless stated otherwise, and all are scalars.

#ifndef INGOT_RUNTIME_ABI_NAMES_H
#define INGOT_RUNTIME_ABI_NAMES_H

#include <cstdint>

namespace ingot::abi {

/// ROLE_CONTROL, i64.
namespace control {
inline constexpr const char *Seed = "seed";
/// Counts batches from 0, in training and afresh in each validation.
inline constexpr const char *BatchNumber = "batch_number";
/// The place of the inputs' first row in the global batch.
inline constexpr const char *FirstSample = "first_sample";
/// The length of the run.
inline constexpr const char *Steps = "steps";
/// How many leading rows of a validation batch are not padding.
inline constexpr const char *Rows = "rows";
/// This replica's number, from 0. Only if there are several.
inline constexpr const char *Replica = "replica";
} // namespace control

/// ROLE_OPTIMIZER, i64: the updates made so far. The step advances it.
inline constexpr const char *StepCounter = "step";

/// ROLE_OPTIMIZER, only under dynamic loss scaling: the scale (f32), and the
/// updates (i64) since it last changed.
inline constexpr const char *LossScale = "loss_scale";
inline constexpr const char *LossScaleAge = "loss_scale_age";

/// ROLE_REPORT. The report arena starts as zeros.
namespace report {
inline constexpr const char *Rate = "rate";          ///< f32.
inline constexpr const char *GradNorm = "grad_norm"; ///< f32, before clipping.
/// i32, a Fault. It is sticky: while it is set, no step changes any state.
inline constexpr const char *Fault = "fault";
/// i64: for a failed check, the flat position (in the global batch, if
/// training) and the value of the first bad index. For a gradient that is not
/// finite, the value is its parameter's place among the program's
/// ROLE_PARAMETER tensors, or else OnlyTheLoss or OnlyTheNorm.
inline constexpr const char *FaultPosition = "fault_position";
inline constexpr const char *FaultValue = "fault_value";
/// Only under loss scaling: the scale that the step used (f32), and 1 if it was
/// skipped (i32).
inline constexpr const char *LossScale = "loss_scale";
inline constexpr const char *Skipped = "skipped";
} // namespace report

/// Values of report::Fault.
inline constexpr int32_t NoFault = 0;
/// The gradient or the loss.
inline constexpr int32_t GradientNotFinite = 1;
/// Program.checks[K] fails as FirstCheckFault + K.
inline constexpr int32_t FirstCheckFault = 16;

/// The report::FaultValue of a step whose gradients are all finite: its loss is
/// not, or the sum of their squares is beyond f32.
inline constexpr int64_t OnlyTheLoss = -1;
inline constexpr int64_t OnlyTheNorm = -2;

} // namespace ingot::abi

#endif // INGOT_RUNTIME_ABI_NAMES_H
