#include "compiler/targets/cuda/OperandSums.h"

#include "dialects/nn/Builder.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

/// The last of the stages that sum all the rows of \p V, each of \p Columns.
static ReduceOp findSums(Value V, int64_t Columns) {
  for (Operation *User : V.getUsers()) {
    if (auto Sum = dyn_cast<ReduceOp>(User)) {
      if (Sum.getKind() != Reduction::Sum ||
          Sum.getSpace().value_or(ReductionSpace()).Inner != Columns)
        continue;
      if (countOf(Sum.getResult()) == Columns)
        return Sum;
    } else if (!isa<ReshapeOp>(User) &&
               !(isa<CastOp>(User) && getWidened(User->getResult(0)))) {
      continue;
    }
    if (ReduceOp Last = findSums(User->getResult(0), Columns))
      return Last;
  }
  return {};
}

/// Moves \p Gemm up to \p Place, unless it needs what is computed later.
static bool moveUp(GemmOp Gemm, Operation *Place) {
  if (Gemm->isBeforeInBlock(Place))
    return true;
  SmallVector<Operation *> Later;
  for (Value Operand : Gemm->getOperands())
    if (!Operand.getDefiningOp()->isBeforeInBlock(Place))
      Later.push_back(Operand.getDefiningOp());
  if (!llvm::all_of(Later, llvm::IsaPred<ReadOp>))
    return false;
  Later.push_back(Gemm);
  for (Operation *Op : Later)
    Op->moveBefore(Place);
  return true;
}

GemmOp takeOverSums(GemmOp Gemm) {
  ArrayRef<int64_t> Sizes = shapeOf(Gemm.getResult());
  if (!isHalf(elementOf(Gemm.getLhs())) ||
      !elementOf(Gemm.getResult()).isF32() || Gemm.hasEpilogue() ||
      Sizes[0] != 1 || Sizes[1] == 1 || Sizes[2] == 1)
    return {};
  for (Summed Which : {Summed::Rhs, Summed::Lhs}) {
    bool IsLhs = Which == Summed::Lhs;
    Value Rows = IsLhs ? Gemm.getLhs() : Gemm.getRhs();
    int64_t Columns = Sizes[IsLhs ? 1 : 2];
    int64_t Stride = IsLhs ? Gemm.getLhsStrides()[2] : Gemm.getRhsStrides()[1];
    // A kernel that computes the rows can sum them as it goes.
    if (Rows.getDefiningOp<Inlinable>() || Stride != Columns ||
        countOf(Rows) != Columns * Gemm.getDepthAttr().getInt())
      continue;
    ReduceOp Sums = findSums(Rows, Columns);
    if (!Sums || !moveUp(Gemm, Sums))
      continue;
    nn::Builder B(Gemm.getLoc(), Gemm.getOperation());
    GemmOp::Properties Settings = Gemm.getProperties();
    Settings.summed = B.getAttr<SummedAttr>(Which);
    SmallVector<Type> Types(Gemm->getResultTypes());
    Types.push_back(Sums.getType());
    auto New = GemmOp::create(B, Types, Gemm->getOperands(), Settings);
    Gemm->replaceAllUsesWith(New->getResults().drop_back());
    Sums.replaceAllUsesWith(Value(New.getSide()));
    Gemm.erase();
    return New;
  }
  return {};
}

} // namespace ingot
