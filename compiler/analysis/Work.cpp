#include "compiler/analysis/Work.h"

#include "compiler/analysis/Rows.h"
#include "dialects/nn/Windows.h"
#include "runtime/abi/Cuda.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

static double multiply(std::initializer_list<int64_t> Factors) {
  double Product = 1;
  for (int64_t Factor : Factors)
    Product *= static_cast<double>(Factor);
  return Product;
}

static void add(Work &Total, MatmulOp Op) {
  int64_t M = shapeOf(Op).drop_back().back(), N = shapeOf(Op).back();
  int64_t K = shapeOf(Op.getLhs()).back();
  int64_t Batches = countOf(shapeOf(Op).drop_back(2));
  Total.Flops = multiply({2, Batches, M, N, K});
  Total.Narrow = isHalf(elementOf(Op.getLhs()));
}

static void add(Work &Total, GroupedMatmulOp Op) {
  Total.Flops = multiply({2, countOf(Op.getLhs()), shapeOf(Op).back()});
  Total.Narrow = isHalf(elementOf(Op.getLhs()));
}

/// In place, it reads and writes only its own rows of the table.
static void add(Work &Total, PutRowsOp Op) {
  Total.Instructions = multiply({countOf(Op.getUpdates())});
  if (auto Routine = Op->getParentOfType<RoutineOp>();
      Routine && Routine.getOverwritten(0))
    Total.Bytes = static_cast<double>(bytesOf(Op.getUpdates()) -
                                      2 * bytesOf(Op.getResult()));
}

static void add(Work &Total, GemmOp Op) {
  Total.Flops =
      multiply({2, countOf(Op.getResult()), Op.getDepthAttr().getInt()});
  Total.Launches =
      llvm::divideCeilSigned(shapeOf(Op.getResult())[0], abi::MostMatrices);
  Total.Narrow = !elementOf(Op.getLhs()).isF32();
  Total.Bytes -= static_cast<double>(bytesOf(Op.getWorkspace()));
}

static void add(Work &Total, LibraryConvOp Op) {
  Total.Flops = multiply({2, countOf(Op.getFeatures()),
                          countOf(shapeOf(Op.getFilter()).drop_front())});
  Total.Narrow = !elementOf(Op.getLhs()).isF32();
  Total.Bytes -= static_cast<double>(bytesOf(Op.getWorkspace()));
}

template <typename OpT>
static void add(Work &Total, OpT Op) {
  constexpr bool Backward = std::is_same_v<OpT, AttentionGradOp>;
  ArrayRef<int64_t> Query = shapeOf(Op.getQuery());
  int64_t Keys = shapeOf(Op.getKey())[1], Size = Query[3];
  int64_t ValueSize = shapeOf(Op.getValue())[3];
  double Seen = static_cast<double>(Keys) / (Op.getCausal() ? 2 : 1);
  if (Op.getWindow() != 0)
    Seen = std::min(Seen, static_cast<double>(Op.getWindow()));
  double Pairs =
      multiply({Backward ? 2 : 1, countOf(Query.drop_back())}) * Seen;
  Total.Flops = Pairs * multiply({2, Size + ValueSize});
  Total.Narrow = isHalf(elementOf(Op.getQuery()));
  // The exponential and what surrounds it.
  Total.Instructions += 24 * Pairs;
}

/// The flops of the depthwise convolution whose terms \p Op sums, if any.
static double countConvolved(Operation &Op) {
  if (!isa<ReduceOp, OverlapAddOp>(Op))
    return 0;
  Operation *Terms = Op.getOperand(0).getDefiningOp();
  while (isa_and_present<ReshapeOp, SliceOp, TransposeOp>(Terms))
    Terms = Terms->getOperand(0).getDefiningOp();
  return Terms && Terms->hasAttr(ConvolvedAttribute)
             ? multiply({2, countOf(Op.getOperand(0))})
             : 0;
}

Work countWork(Operation &Op) {
  Work Total;
  llvm::TypeSwitch<Operation *>(&Op)
      .Case<MatmulOp, GroupedMatmulOp, PutRowsOp, GemmOp, LibraryConvOp,
            AttentionOp, AttentionGradOp>(
          [&](auto Anchor) { add(Total, Anchor); })
      .Case([&](Inlinable Each) {
        constexpr unsigned OfApproximation = 4;
        unsigned Cost =
            Op.hasAttr(ApproximateAttribute) ? OfApproximation : Each.getCost();
        Total.Instructions = multiply({Cost, countOf(Each->getResult(0))});
      })
      .Default([&](Operation *Reduction) {
        Total.Instructions = multiply({countOf(Reduction->getOperand(0))});
      });
  Total.Flops += countConvolved(Op);
  return Total;
}

static double countLanes(RoutineOp Routine, double Flops) {
  // A lane of a matmul has 64 sums, whose depth may be split every 512.
  constexpr int64_t Vector = 4, LeastLanes = 32, MostLanes = 256, Sums = 64,
                    Depth = 512;
  int64_t Results = countOf(Routine.getYielded().front());
  ReductionSpace Rows, Columns;
  for (auto Op : Routine.getOps<ReduceOp>())
    (Op.getSkeleton() == Skeleton::Row ? Rows : Columns) =
        Op.getSpace().value_or(ReductionSpace());
  switch (Routine.getSkeleton()) {
  case Skeleton::Row:
    return multiply({Rows.Outer / Columns.Reduced,
                     shareRows(Rows) == RowShare::OneLane
                         ? 1
                         : countRowLanes(Rows, Vector, LeastLanes, MostLanes)});
  case Skeleton::Column:
    return multiply(
        {Columns.Outer, llvm::divideCeilSigned(Columns.Inner, Vector)});
  case Skeleton::Attention: {
    // One for each query, and in a gradient for each key too.
    Operation *Op = *Routine.getOps<Anchor>().begin();
    auto CountRows = [&](unsigned Which) {
      return multiply({countOf(shapeOf(Op->getOperand(Which)).drop_back())});
    };
    return CountRows(0) + (isa<AttentionGradOp>(Op) ? CountRows(1) : 0);
  }
  case Skeleton::Matmul:
  case Skeleton::Library:
    return std::max(multiply({llvm::divideCeilSigned(Results, Sums)}),
                    Flops / (2 * Sums * Depth));
  default:
    for (Value Result : Routine.getYielded())
      Results = std::max(Results, countOf(Result));
    return multiply({llvm::divideCeilSigned(Results, Vector)});
  }
}

/// A kernel that takes a few rows of a table, or a slice, does not load the
/// rest.
static int64_t countRead(Value V) {
  int64_t Read = 0;
  for (OpOperand &Use : V.getUses()) {
    Operation *User = Use.getOwner();
    if (!isa<GatherOp, SliceOp, ReshapeOp, TransposeOp, CastOp>(User) ||
        Use.getOperandNumber() != 0)
      return countOf(V);
    Read += countRead(User->getResult(0));
  }
  return std::min(Read, countOf(V));
}

static Work countWork(RoutineOp Routine) {
  Work Total{Routine};
  for (Value Argument : Routine.getBody()->getArguments())
    Total.Bytes +=
        multiply({countRead(Argument), bytesOf(elementOf(Argument))});
  for (Value Result : Routine.getYielded())
    Total.Bytes += static_cast<double>(bytesOf(Result));

  for (Operation &Op : Routine.getBody()->without_terminator()) {
    Work Own = countWork(Op);
    Total.Flops += Own.Flops;
    Total.Instructions += Own.Instructions;
    Total.Bytes += Own.Bytes;
    Total.Launches = std::max(Total.Launches, Own.Launches);
    Total.Narrow |= Own.Narrow;
  }
  Total.Lanes = countLanes(Routine, Total.Flops);
  return Total;
}

WorkTable countWork(ModuleOp Module) {
  WorkTable Table;
  for (auto Routine : Module.getOps<RoutineOp>())
    Table[Routine.getSymName()] = countWork(Routine);
  return Table;
}

} // namespace ingot
