#include "compiler/training/step/Parts.h"

#include "runtime/abi/Names.h"

#include <numeric>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {

static std::string getFirstSample() {
  return GlobalOp::getSymbolFor(Role::Control, abi::control::FirstSample);
}

Part makeParts(Block &Graph, int64_t Batch, int64_t Rows, int64_t MicroBatch) {
  Part Own{.Rows = std::min(Rows, MicroBatch)};
  if (Own.Rows == Batch)
    return Own;
  Own.Unit = std::gcd(Rows, Own.Rows);
  Own.RunsInStep = Own.Rows == Rows;
  nn::Builder B(Graph.front().getLoc(), &Graph.front());
  Type I64 = B.getI64Type(), Scalar = RankedTensorType::get({}, I64);
  Expr First = Rows < Batch ? B.make<ReadOp>(Scalar, getFirstSample())
                            : B.integer(0, I64);
  if (Own.Rows < Rows) {
    Own.InputRow = B.make<PartOp>(Scalar) * B.integer(Own.Rows, I64);
    Own.InputRows = Rows;
    First = First + Own.InputRow;
  }
  Own.First = First;
  if (Rows % Own.Rows != 0)
    Own.Real = B.binary<MinimumOp>(B.integer(Rows, I64) - Own.InputRow,
                                   static_cast<double>(Own.Rows));
  return Own;
}

void yieldFaults(Checks::Faults &Found, SmallVectorImpl<Yielded> &Values) {
  for (auto [Each, Kind] :
       {std::pair(&Found.Own, Merge::Fault), {&Found.Shared, Merge::Same}})
    if (Each->Code)
      for (Value *Place : {&Each->Code, &Each->Position, &Each->Index})
        Values.push_back({Place, Kind});
}

static bool isSum(Operation *Op) {
  auto Sum = dyn_cast<CollectiveOp>(Op);
  return Sum && Sum.getKind() == Collective::AllReduce;
}

static bool differsByPart(Operation *Op) {
  auto Read = dyn_cast<ReadOp>(Op);
  return isa<PartOp>(Op) || (Read && (getPrefixedRole(Read) == Role::Input ||
                                      Read.getGlobal() == getFirstSample()));
}

/// The ops behind \p Values that only the parts can run.
static DenseSet<Operation *> findBound(Block &Graph, ArrayRef<Yielded> Values,
                                       int64_t Parts) {
  auto IsInside = [&](Value V) { return V.getParentBlock() == &Graph; };
  SmallVector<Value> All, Roots;
  for (auto [Place, Kind] : Values) {
    All.push_back(*Place);
    if (Kind != Merge::Same)
      Roots.push_back(*Place);
  }
  DenseSet<Operation *> Own, Merged;
  auto Uses = [](Operation *Op, const DenseSet<Operation *> &Some) {
    return llvm::any_of(Op->getOperands(), [&](Value V) {
      return Some.contains(V.getDefiningOp());
    });
  };
  for (Operation *Op : inBlockOrder(findBackwardSlice(All, IsInside))) {
    // Replicas may take a sum back to their own rows, but parts cannot.
    if (isSum(Op) ||
        (Parts > 1 &&
         (Uses(Op, Merged) || !llvm::all_of(Op->getOperands(), IsInside))))
      Merged.insert(Op);
    else if (isa<CollectiveOp>(Op) || differsByPart(Op) || Uses(Op, Own))
      Own.insert(Op);
  }
  // Of what those use, all that needs no collective can be computed twice.
  for (Operation *Op : Own)
    Roots.push_back(Op->getResult(0));
  for (Operation *Op : findBackwardSlice(Roots, IsInside))
    if (isSum(Op))
      Own.insert(Op);
  return Own;
}

GradOp wrapInGrad(nn::Builder &B, Region &Body, ArrayRef<Yielded> Values,
                  const GradPlan &Plan) {
  Block &Graph = Body.front();
  SmallVector<Value> Yields, Wanted;
  SmallVector<StringRef> Merges;
  auto Yield = [&](Value V, Merge Kind) {
    Yields.push_back(V);
    Merges.push_back(stringifyMerge(Kind));
  };
  auto Follows = [&](Merge Kind) {
    return Plan.IsSplit && Kind == Merge::Same;
  };
  for (auto [Place, Kind] : Values)
    Follows(Kind) ? Wanted.push_back(*Place) : Yield(*Place, Kind);

  DenseSet<Operation *> Bound;
  if (Plan.IsSplit)
    Bound = findBound(Graph, Values, Plan.Parts);
  llvm::SetVector<Value> Handed;
  SmallVector<Operation *> After =
      inBlockOrder(findBackwardSlice(Wanted, [&](Value V) {
        Operation *Op = V.getDefiningOp();
        bool IsBound = Bound.contains(Op);
        if (V.getParentBlock() != &Graph || (!IsBound && !isSum(Op)))
          return V.getParentBlock() == &Graph;
        if (Handed.insert(V))
          IsBound ? Yield(V, Merge::Same)
                  : Yield(Op->getOperand(0), Merge::Sum);
        return false;
      }));

  SmallVector<Type> Types(ValueRange(Yields).getTypes());
  llvm::append_range(Types, ValueRange(Plan.Parameters).getTypes());
  auto Grad = GradOp::create(B, Types, Plan.Parameters, Plan.Seeds);
  Grad.setParts(Plan.Parts);
  if (!Plan.Reaches.empty())
    Grad.setReachesAttr(B.getArrayAttr(Plan.Reaches));
  if (Plan.IsSplit)
    Grad.setMergesAttr(B.getStrArrayAttr(Merges));
  IRMapping Outside;
  Outside.map(Handed, Grad.getYielded().take_back(Handed.size()));
  for (Operation *Op : After)
    B.clone(*Op, Outside);
  auto Next = Grad.getYielded().begin();
  for (auto [Place, Kind] : Values)
    *Place = Follows(Kind) ? Outside.lookupOrDefault(*Place) : *Next++;

  OpBuilder AtEnd(B.getContext());
  AtEnd.setInsertionPointToEnd(&Graph);
  YieldOp::create(AtEnd, B.getLoc(), Yields);
  for (Value Inside : Plan.Inside)
    Inside.replaceAllUsesWith(
        Graph.addArgument(Inside.getType(), Inside.getLoc()));
  Grad.getForward().takeBody(Body);
  return Grad;
}

} // namespace ingot::step
