/// \file
/// Where each separable op sends an axis of an operand.

#include "dialects/nn/Ops.h"

namespace ingot::nn {

using Followed = std::optional<int64_t>;

static Followed keepIf(bool Kept, int64_t Axis) {
  return Kept ? Followed(Axis) : std::nullopt;
}

static Followed keepUnlessLast(mlir::Value Operand, int64_t Axis) {
  return keepIf(Axis != rankOf(Operand) - 1, Axis);
}

/// Images come first, and windows span all their axes but the first.
static Followed keepImages(unsigned Operand, int64_t Axis) {
  return keepIf(Operand == 0 && Axis == 0, Axis);
}

Followed BroadcastOp::followAxis(unsigned, int64_t Axis, int64_t) {
  return Axis;
}

/// Whether the pieces before it shift an operand is for the caller to see.
Followed ConcatOp::followAxis(unsigned, int64_t Axis, int64_t) { return Axis; }

Followed TransposeOp::followAxis(unsigned, int64_t Axis, int64_t) {
  return llvm::find(getPermutation(), Axis) - getPermutation().begin();
}

Followed SliceOp::followAxis(unsigned, int64_t Axis, int64_t Period) {
  return keepIf(getAxis() != Axis ||
                    (getStride() == 1 && getStart() % Period == 0 &&
                     getSize() % Period == 0),
                Axis);
}

Followed GatherOp::followAxis(unsigned Operand, int64_t Axis, int64_t) {
  if (Operand != 0)
    return Axis;
  return keepIf(Axis > 0, Axis - 1 + rankOf(getIndices()));
}

Followed ReduceOp::followAxis(unsigned, int64_t Axis, int64_t) {
  int64_t Dropped =
      llvm::count_if(getAxes(), [&](int64_t Each) { return Each < Axis; });
  return keepIf(!llvm::is_contained(getAxes(), Axis), Axis - Dropped);
}

Followed MatmulOp::followAxis(unsigned Operand, int64_t Axis, int64_t) {
  int64_t Summed = rankOf(getLhs()) - (Operand == 0 ? 1 : 2);
  return keepIf(Axis != Summed, Axis);
}

Followed SoftmaxOp::followAxis(unsigned, int64_t Axis, int64_t) {
  return keepUnlessLast(getInput(), Axis);
}

Followed LogSoftmaxOp::followAxis(unsigned, int64_t Axis, int64_t) {
  return keepUnlessLast(getInput(), Axis);
}

Followed ArgmaxOp::followAxis(unsigned, int64_t Axis, int64_t) {
  return keepUnlessLast(getInput(), Axis);
}

Followed NormalizeOp::followAxis(unsigned, int64_t Axis, int64_t) {
  return keepUnlessLast(getInput(), Axis);
}

Followed CrossEntropyOp::followAxis(unsigned Operand, int64_t Axis, int64_t) {
  return Operand == 0 ? keepUnlessLast(getLogits(), Axis) : Axis;
}

Followed AttentionOp::followAxis(unsigned, int64_t Axis, int64_t) {
  return keepIf(Axis == 0, Axis);
}

Followed PatchesOp::followAxis(unsigned Operand, int64_t Axis, int64_t) {
  return keepImages(Operand, Axis);
}

Followed ConvOp::followAxis(unsigned Operand, int64_t Axis, int64_t) {
  return keepImages(Operand, Axis);
}

Followed ConvInputGradOp::followAxis(unsigned Operand, int64_t Axis, int64_t) {
  return keepImages(Operand, Axis);
}

Followed FirstMaxOp::followAxis(unsigned, int64_t Axis, int64_t) {
  return keepIf(Axis < rankOf(getInput()) - 2, Axis);
}

} // namespace ingot::nn
