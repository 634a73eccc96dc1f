#include "frontend/values/BatchAxis.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

std::optional<BatchAxis::Place> BatchAxis::findPlace(ArrayRef<int64_t> Sizes,
                                                     int64_t Stride) const {
  int64_t Inner = 1;
  for (int64_t Axis = std::ssize(Sizes) - 1; Axis >= 0 && Stride >= Inner;
       --Axis) {
    if (Stride % Inner == 0 && Sizes[Axis] % (Stride / Inner * Rows) == 0)
      return Place{Axis, Stride / Inner};
    Inner *= Sizes[Axis];
  }
  return std::nullopt;
}

std::optional<BatchAxis::Place> BatchAxis::findPlace(Value V) {
  return findPlace(shapeOf(V), get(V).Stride);
}

int64_t BatchAxis::follow(OpOperand &Use, int64_t Stride) const {
  Operation *Op = Use.getOwner();
  Value Result = Op->getResult(0);
  if (Rows == 1)
    return countOf(Result);
  if (isa<ReshapeOp>(Op) || Op->hasTrait<OpTrait::Elementwise>())
    return Stride;
  std::optional<Place> From = findPlace(shapeOf(Use.get()), Stride);
  auto Apart = dyn_cast<Separable>(Op);
  if (!From || !Apart)
    return 0;
  std::optional<int64_t> To =
      Apart.followAxis(Use.getOperandNumber(), From->Axis, From->Stride * Rows);
  return To ? From->Stride * countOf(shapeOf(Result).drop_front(*To + 1)) : 0;
}

bool BatchAxis::keepsRows(ConcatOp Op, int64_t Stride) const {
  std::optional<Place> Found = findPlace(shapeOf(Op), Stride);
  if (Rows == 1 || (Found && Found->Axis != Op.getAxis()))
    return true;
  return Found && llvm::all_of(Op.getInputs(), [&](Value Piece) {
           return shapeOf(Piece)[Found->Axis] % (Found->Stride * Rows) == 0;
         });
}

/// A further result of an op serves only its derivative, and is not followed.
void BatchAxis::visit(Operation *Op) {
  if (Op->getNumResults() == 0)
    return;
  BatchLayout Result;
  bool Mixes = false;
  auto Concat = dyn_cast<ConcatOp>(Op);
  for (OpOperand &Use : Op->getOpOperands()) {
    BatchLayout Operand = Layouts.lookup(Use.get());
    if (!Result.Mixer)
      Result.Mixer = Operand.Mixer;
    if (Operand.Stride == 0)
      continue;
    int64_t Stride = follow(Use, Operand.Stride);
    if (Result.Stride == 0)
      Result.Stride = Stride;
    Mixes |= Stride == 0 || Stride != Result.Stride;
  }
  if (Concat && Result.Stride != 0 && !keepsRows(Concat, Result.Stride)) {
    Result.Stride = 0;
    Mixes = true;
  }
  if (Mixes && !Result.Mixer)
    Result.Mixer = Op;
  if (Result.Stride != 0 || Result.Mixer)
    Layouts[Op->getResult(0)] = Result;
}

void BatchAxis::catchUp() {
  auto Next =
      LastVisited ? std::next(LastVisited->getIterator()) : Graph.begin();
  for (Operation &Op : llvm::make_range(Next, Graph.end())) {
    visit(&Op);
    LastVisited = &Op;
  }
}

BatchLayout BatchAxis::get(Value V) {
  catchUp();
  return Layouts.lookup(V);
}

void BatchAxis::assume(Value V, BatchLayout Layout) {
  catchUp();
  Layouts[V] = Layout;
}

Shape BatchAxis::getView(Value V) {
  int64_t Stride = get(V).Stride;
  assert(Stride != 0 && "the tensor has no batch axis");
  return {countOf(V) / Stride / Rows, Rows, Stride};
}

} // namespace ingot::frontend
