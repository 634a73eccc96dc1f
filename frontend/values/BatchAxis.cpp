#include "frontend/values/BatchAxis.h"

#include "dialects/nn/Loops.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

bool BatchAxis::agrees(Operation *Op, const Passage &Through) const {
  return llvm::equal(Op->getOperands(), Through.Operands,
                     [&](Value Operand, int64_t Stride) {
                       int64_t Own = Layouts.lookup(Operand).Stride;
                       return Own == 0 || Own == Stride;
                     });
}

bool BatchAxis::follow(Operation *Op) {
  std::optional<Passage> Kept;
  for (OpOperand &Use : Op->getOpOperands()) {
    FlatAxis Along{Layouts.lookup(Use.get()).Stride, Rows};
    if (Along.Stride == 0 || Kept)
      continue;
    // A rank is a sample's own, although it depends on all.
    if (isa<RankOp>(Op))
      Layouts[Op->getResult(0)].Stride = Along.Stride;
    Kept = followAxis(Use, Along);
    if (Kept && Kept->Reduces)
      Kept.reset();
  }
  if (!Kept)
    return false;
  for (auto [Result, Stride] : llvm::zip(Op->getResults(), Kept->Results))
    Layouts[Result].Stride = Stride;
  return agrees(Op, *Kept);
}

/// What is carried may get its batch axis only in a later turn.
bool BatchAxis::follow(LoopOp Loop) {
  auto StrideOf = [&](Value V) { return Layouts.lookup(V).Stride; };
  Shape Strides(llvm::map_range(Loop.getCarried(), StrideOf));
  Strides.resize(Loop.getNumResults());
  for (bool Grew = true; std::exchange(Grew, false);) {
    for (Operation &Op : *Loop.getBody()) {
      auto Read = dyn_cast<ReadOp>(Op);
      if (!Read) {
        visit(&Op);
        continue;
      }
      OpOperand &Outside = getOperandFor(Read);
      int64_t Stride = Outside.getOperandNumber() < Loop.getCarried().size()
                           ? Strides[Outside.getOperandNumber()]
                           : StrideOf(Outside.get());
      if (Stride != 0 && countOf(Read) % (Stride * Rows) != 0)
        return false;
      Layouts[Read] = {Stride, nullptr, Stride != 0};
    }
    for (auto [Write, Stride] : llvm::zip_equal(getWrites(Loop), Strides)) {
      BatchLayout Next = Layouts.lookup(Write.getValue());
      if (Next.Mixer ||
          (Stride != 0 && Next.Stride != 0 && Stride != Next.Stride))
        return false;
      Grew |= Stride == 0 && Next.Stride != 0;
      Stride = std::max(Stride, Next.Stride);
    }
  }
  for (auto [Result, Stride] : llvm::zip_equal(Loop.getResults(), Strides))
    Layouts[Result].Stride = Stride;
  return true;
}

void BatchAxis::visit(Operation *Op) {
  // The rest of these are no part of the forward pass.
  if (isa<IncomingOp, CustomGradientOp>(Op)) {
    BatchLayout Output = Layouts.lookup(Op->getOperand(0));
    Layouts[Op->getResult(0)] = Output;
    return;
  }
  BatchLayout Given;
  for (Value Operand : Op->getOperands()) {
    BatchLayout One = Layouts.lookup(Operand);
    Given = {std::max(Given.Stride, One.Stride),
             Given.Mixer ? Given.Mixer : One.Mixer, Given.Varies || One.Varies};
  }
  if (Op->getNumResults() == 0)
    return;
  for (Value Result : Op->getResults())
    Layouts.erase(Result);
  if (Given.Stride != 0 && Rows > 1) {
    auto Loop = dyn_cast<LoopOp>(Op);
    if (!(Loop ? follow(Loop) : follow(Op)) && !Given.Mixer)
      Given.Mixer = Op;
  }
  for (Value Result : Op->getResults()) {
    BatchLayout Own{Layouts.lookup(Result).Stride, Given.Mixer, Given.Varies};
    if (Given.Stride != 0 && Rows == 1)
      Own.Stride = countOf(Result);
    if (auto Known = Assumed.find(Result); Known != Assumed.end()) {
      Own.Stride = Known->second;
      Own.Varies |= isa<ReadOp>(Op);
    }
    if (Own.Stride != 0 || Own.Mixer || Own.Varies)
      Layouts[Result] = Own;
  }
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
  if (!IsFinal)
    catchUp();
  return Layouts.lookup(V);
}

void BatchAxis::forget(Operation *Op) {
  if (LastVisited == Op)
    LastVisited = Op->getPrevNode();
  Op->walk([&](Operation *Each) {
    for (Value Result : Each->getResults()) {
      Assumed.erase(Result);
      Layouts.erase(Result);
    }
  });
}

BatchAxis BatchAxis::regroup(int64_t Unit) const {
  BatchAxis Coarse(Graph, Rows / Unit);
  for (auto [V, Stride] : Assumed)
    Coarse.assume(V, Stride * Unit);
  Coarse.catchUp();
  Coarse.IsFinal = true;
  return Coarse;
}

} // namespace ingot::frontend
