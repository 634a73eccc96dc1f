#include "compiler/targets/cuda/BlockProduct.h"

#include "compiler/codegen/Guard.h"
#include "compiler/targets/cuda/Tiles.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::cuda {

BlockProduct::BlockProduct(Emitter &Elements, kernel::FuncOp Func,
                           RoutineOp Routine)
    : Elements(Elements), Indices(Elements.indices()), C(Elements.code()),
      Func(Func), All(Elements, Routine),
      Lane(resize(C.make<kernel::LaneIdOp>(), C.getI32Type())),
      Lhs{true, All.M, 1}, Rhs{false, All.N, 1}, Results(Routine.getYielded()) {
}

void BlockProduct::run(int64_t Rows, int64_t Columns,
                       function_ref<void()> Body) {
  Lhs.Piece = Rows;
  Rhs.Piece = Columns;
  bool GroupsRows = All.By == Products::Grouped::Rows;
  int64_t Groups = Rhs.pieces() * (GroupsRows ? All.countPieces(Rows)
                                              : All.Count * Lhs.pieces());
  Func.setGroups(Groups);
  auto [Down, Across] = Indices.divide(
      Indices.variable(C.make<kernel::GroupIdOp>(), Groups), Rhs.pieces());
  Rhs.First = Across * Columns;
  auto Enter = [&](const Index &Batch, const Index &Piece) {
    Matrix = Batch;
    Lhs.First = Piece * Rows;
    chooseOrder(Lhs);
    chooseOrder(Rhs);
    Body();
  };
  if (!GroupsRows) {
    auto [Batch, Piece] = Indices.divide(Down, Lhs.pieces());
    return Enter(Batch, Piece);
  }
  Reg Own = Indices.compute(Down);
  All.forGroups(Rows, [&](const Index &Group, Reg First, Reg Count) {
    C.when(compare(Own, Predicate::Ge, First) &
               compare(Own, Predicate::Lt, First + Count),
           [&] { Enter(Group, Indices.variable(Own - First, Lhs.pieces())); });
  });
}

Reg BlockProduct::emitFactor(const Side &Operand, const Index &Along,
                             const Index &Down) {
  Guard Exists(Indices);
  Index Place = Exists.within(Along, Operand.Length),
        Term = Exists.within(Down, All.K);
  Reg Factor =
      Operand.IsLhs
          ? Elements.emitWide(All.Lhs, All.locateLhs(Matrix, Place, Term))
          : Elements.emitWide(All.Rhs, All.locateRhs(Matrix, Term, Place));
  if (All.By != Products::Grouped::Depth)
    return Exists.apply(Factor, 0);
  // A place beyond the edge reaches only sums that are not stored.
  Reg Length = All.lengthOf(Matrix);
  return choose(compare(Indices.compute(Down), Predicate::Lt, Length), Factor,
                0);
}

void BlockProduct::chooseOrder(Side &Operand) {
  auto Estimate = [&](bool DepthIsLast) {
    return Elements.estimate([&] {
      auto Place = [&](int64_t Length, int64_t Width) {
        return Indices.variable(Lane, llvm::divideCeilSigned(Length, Width)) *
                   Width +
               Indices.ramp(Width);
      };
      Index Along = Place(Operand.Length, DepthIsLast ? 1 : ChunkColumns);
      emitFactor(Operand, Along, Place(All.K, DepthIsLast ? ChunkColumns : 1));
    });
  };
  Operand.DepthIsLast = Estimate(true) <= Estimate(false);
}

void BlockProduct::store(const Index &Row, const Index &Column, Reg Sums) {
  All.whenHasRow(Matrix, Lhs.First + Row, [&] {
    Indices.whenBelow(Rhs.First + Column, All.N, [&] {
      Elements.bind(All.Result, Sums);
      Elements.computeAndStore(
          Results,
          All.locateResult(Matrix, Lhs.First + Row, Rhs.First + Column) +
              Indices.ramp(Sums.width()));
    });
  });
}

} // namespace ingot::cuda
