#include "compiler/codegen/Products.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

Products::Products(Emitter &Elements, RoutineOp Routine) : Elements(Elements) {
  Operation *Op = *Routine.getOps<Anchor>().begin();
  Lhs = Op->getOperand(0);
  Rhs = Op->getOperand(1);
  Result = Op->getResult(0);
  Count = countOf(shapeOf(Lhs).drop_back(2));
  M = shapeOf(Lhs).drop_back().back();
  N = shapeOf(Rhs).back();
  K = shapeOf(Lhs).back();
  if (auto Routed = dyn_cast<GroupedMatmulOp>(Op)) {
    By = Routed.groupsRows() ? Grouped::Rows : Grouped::Depth;
    Order = Routed.getOrder();
    Starts = Routed.getStarts();
    Count = countOf(Starts) - 1;
  }
}

Reg Products::startOf(const Index &Group) const {
  return resize(Elements.emit(Starts, Group), Elements.code().getI64Type());
}

Reg Products::lengthOf(const Index &Group) const {
  Reg Start = startOf(Group);
  return startOf(Group + 1) - Start;
}

Index Products::route(const Index &Group, const Index &Place) const {
  IndexTable &Indices = Elements.indices();
  int64_t Places = countOf(Order);
  Reg Start = startOf(Group);
  Index At = Indices.variable(
      minimum(Start + Indices.compute(Place), Places - 1), Places);
  return Indices.variable(Elements.emitClamped(Order, At, Places), Places);
}

Index Products::locateLhs(const Index &Batch, const Index &Row,
                          const Index &Term) const {
  if (By == Grouped::None)
    return (Batch * M + Row) * K + Term;
  return By == Grouped::Rows ? route(Batch, Row) * K + Term
                             : Row * K + route(Batch, Term);
}

Index Products::locateRhs(const Index &Batch, const Index &Term,
                          const Index &Column) const {
  return (By == Grouped::Depth ? route(Batch, Term) : Batch * K + Term) * N +
         Column;
}

Index Products::locateResult(const Index &Batch, const Index &Row,
                             const Index &Column) const {
  return (By == Grouped::Rows ? route(Batch, Row) : Batch * M + Row) * N +
         Column;
}

void Products::whenHasRow(const Index &Batch, const Index &Row,
                          function_ref<void()> Then) const {
  if (By != Grouped::Rows)
    return Elements.indices().whenBelow(Row, M, Then);
  Reg Length = lengthOf(Batch);
  Elements.code().when(
      compare(Elements.indices().compute(Row), Predicate::Lt, Length), Then);
}

Reg Products::countSteps(const Index &Batch, int64_t Depth) const {
  if (By != Grouped::Depth)
    return Elements.code().index(llvm::divideCeilSigned(K, Depth));
  return maximum((lengthOf(Batch) + (Depth - 1)) / Depth, 1);
}

int64_t Products::countPieces(int64_t Rows) const {
  return (M + std::min(Count, M) * (Rows - 1)) / Rows;
}

void Products::forGroups(
    int64_t Rows, function_ref<void(const Index &, Reg, Reg)> Visit) const {
  Code &C = Elements.code();
  C.loop(C.index(0), Count, 1, {C.index(0)},
         [&](Reg Number, const Regs &First) {
           Index Group = Elements.indices().variable(Number, Count);
           Reg Pieces = (lengthOf(Group) + (Rows - 1)) / Rows;
           Visit(Group, First.front(), Pieces);
           return Regs{First.front() + Pieces};
         });
}

} // namespace ingot
