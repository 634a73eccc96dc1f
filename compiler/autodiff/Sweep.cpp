#include "compiler/autodiff/Sweep.h"

#include "compiler/analysis/Reach.h"
#include "compiler/autodiff/Rules.h"
#include "compiler/support/Labels.h"
#include "dialects/nn/Loops.h"
#include "dialects/nn/Slices.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

/// The values of \p Forward that vary smoothly with \p Sources.
static DenseSet<Value> findActive(ArrayRef<Operation *> Forward,
                                  ValueRange Sources) {
  DenseSet<Value> Active(llvm::from_range, Sources);
  for (Operation *Op : Forward)
    if (!isa<DetachOp, IncomingOp>(Op) &&
        llvm::any_of(Op->getOperands(),
                     [&](Value V) { return Active.contains(V); }))
      for (Value Result : Op->getResults())
        if (isa<FloatType>(elementOf(Result)))
          Active.insert(Result);
  return Active;
}

static bool movesOnly(Operation *Op) {
  return Op->hasTrait<Rearranges>() || isa<ConcatOp, PatchesOp>(Op);
}

/// Whether the rule of \p Op reads a value, and so could make a NaN of a zero.
static bool multiplies(Operation *Op) {
  auto Reduce = dyn_cast<ReduceOp>(Op);
  return !movesOnly(Op) && !contracts(Op) &&
         !isa<AddOp, SubOp, NegOp, CastOp, SelectOp, CollectiveOp, CumsumOp,
              PickGradOp>(Op) &&
         !(Reduce && Reduce.getKind() == Reduction::Sum);
}

/// Keeps the rule of the op that made \p Result from reading a 16-bit copy,
/// unless that tells it the same. A ReLU's rule reads only whether it is 0, and
/// bf16 has the exponents of f32.
static void hideCopies(Value Result) {
  while (CastOp Copy = findStored(Result)) {
    if (Result.getDefiningOp<ReluOp>() && elementOf(Copy).isBF16())
      return;
    Copy->removeAttr(StoredAttribute);
  }
}

namespace {

class Sweep {
public:
  Sweep(nn::Builder &B, ArrayRef<Operation *> Forward, const Goal &Own,
        SweepKind Kind)
      : B(B), Kind(Kind), Forward(Forward),
        Active(findActive(Forward, Own.Sources)),
        Unbounded(findUnbounded(*B.getInsertionBlock())),
        Counted(*B.getInsertionBlock(), Own.Objectives) {}

  void add(Value Of, Value Part, bool IsExact);
  LogicalResult run();
  Value find(Value Of) const { return Sums.lookup(Of); }

  /// The loops, each with the results of one that also keeps its residuals.
  SmallVector<std::pair<LoopOp, SmallVector<Value>>> Replaced;

private:
  FailureOr<Gradients> pullBack(Operation *Op, ArrayRef<Value> Given);
  void clearExcluded(Operation *Op, Gradients &Parts);

  nn::Builder &B;
  SweepKind Kind;
  ArrayRef<Operation *> Forward;
  DenseSet<Value> Active, Unbounded;
  Reach Counted;
  DenseMap<Value, Value> Sums;
  /// The values that some part of the loss reads without rounding them.
  DenseSet<Value> ReadExactly;
};

} // namespace

void Sweep::add(Value Of, Value Part, bool IsExact) {
  if (!Part || !Active.contains(Of))
    return;
  if (IsExact)
    ReadExactly.insert(Of);
  Value &Sum = Sums[Of];
  Sum = Sum ? Value(B(Sum) + Part) : Part;
}

/// What a mask excludes has the gradient 0, even where its slope is not finite.
void Sweep::clearExcluded(Operation *Op, Gradients &Parts) {
  if (!multiplies(Op) || !Unbounded.contains(Op->getResult(0)))
    return;
  for (auto [Use, Part] : llvm::zip(Op->getOpOperands(), Parts))
    if (Reach::Extent Within = Counted.find(Use);
        Part && Active.contains(Use.get()) && Reach::isPartial(Within))
      Part = B.select(Reach::build(B, Within, Part), Part, 0.0);
}

FailureOr<Gradients> Sweep::pullBack(Operation *Op, ArrayRef<Value> Given) {
  if (auto Loop = dyn_cast<LoopOp>(Op)) {
    FailureOr<LoopDerivative> Found = deriveLoop(
        B, Loop, Given, [&](Value V) { return Active.contains(V); }, Kind);
    if (failed(Found))
      return failure();
    Replaced.emplace_back(Loop, Found->Results);
    return Found->Gradients;
  }
  auto Rule = dyn_cast<Differentiable>(Op);
  if (!Rule)
    return Op->emitOpError("has no derivative");
  Gradients Parts = Rule.pullBack(B, Given);
  clearExcluded(Op, Parts);
  return Parts;
}

LogicalResult Sweep::run() {
  for (Operation *Op : llvm::reverse(Forward)) {
    auto Given =
        llvm::map_to_vector(Op->getResults(), [&](Value V) { return find(V); });
    if (Op->getNumOperands() == 0 || llvm::all_of(Given, std::logical_not<>()))
      continue;
    B.setLoc(Kind == SweepKind::Training
                 ? inPhase(Op->getLoc(), Phase::Backward)
                 : Op->getLoc());
    bool IsReadExactly = ReadExactly.contains(Op->getResult(0));
    bool ReadsExactly =
        movesOnly(Op) ? IsReadExactly : !Op->hasAttr(StoredAttribute);
    if (IsReadExactly && !movesOnly(Op))
      hideCopies(Op->getResult(0));
    FailureOr<Gradients> Parts = pullBack(Op, Given);
    if (failed(Parts))
      return failure();
    for (auto [Operand, Part] : llvm::zip(Op->getOperands(), *Parts))
      add(Operand, Part, ReadsExactly);
  }
  return success();
}

FailureOr<SmallVector<Value>> sweep(nn::Builder &B, ArrayRef<Goal> Goals,
                                    SweepKind Kind) {
  SmallVector<Operation *> Forward(llvm::make_pointer_range(
      llvm::make_range(B.getInsertionBlock()->begin(), B.getInsertionPoint())));
  SmallVector<Value> Found;
  SmallVector<std::pair<LoopOp, SmallVector<Value>>> Replaced;
  for (const Goal &Each : Goals) {
    Sweep Backward(B, Forward, Each, Kind);
    for (auto [Objective, Seed] : llvm::zip_equal(Each.Objectives, Each.Seeds))
      Backward.add(Objective, Seed, /*IsExact=*/true);
    if (failed(Backward.run()))
      return failure();
    for (Value Source : Each.Sources)
      Found.push_back(Backward.find(Source));
    Replaced.append(Backward.Replaced);
  }
  if (Kind == SweepKind::Appending)
    return Found;

  auto Label = [&](Operation *Root) {
    if (Kind == SweepKind::Training)
      Root->walk([](Operation *Op) {
        Op->setLoc(inPhase(Op->getLoc(), Phase::Forward));
      });
  };
  llvm::for_each(Forward, Label);
  llvm::SetVector<LoopOp> Unused;
  for (auto &[Old, Results] : Replaced) {
    Old->replaceAllUsesWith(Results);
    Unused.insert(Old);
    Label(Results.front().getDefiningOp());
  }
  for (LoopOp Old : Unused)
    Old.erase();
  return Found;
}

SmallVector<Operation *, 0> findPath(ValueRange Sources,
                                     ValueRange Objectives) {
  DenseSet<Value> Ends(llvm::from_range, Sources);
  SmallVector<Operation *, 0> Ops =
      inBlockOrder(findBackwardSlice(Objectives, [&](Value V) {
        return isa<FloatType>(elementOf(V)) && !Ends.contains(V) &&
               V.getDefiningOp() &&
               !isa<DetachOp, IncomingOp>(V.getDefiningOp());
      }));
  DenseSet<Value> Active = findActive(Ops, Sources);
  llvm::erase_if(Ops, [&](Operation *Op) {
    return llvm::none_of(Op->getResults(),
                         [&](Value V) { return Active.contains(V); });
  });
  return Ops;
}

Operation *findUndifferentiable(ValueRange Sources, ValueRange Objectives) {
  for (Operation *Op : findPath(Sources, Objectives)) {
    Operation *Found = isa<Differentiable>(Op) ? nullptr : Op;
    if (auto Loop = dyn_cast<LoopOp>(Op))
      Found = findUndifferentiable(
          llvm::to_vector_of<Value>(Loop.getOps<ReadOp>()),
          llvm::map_to_vector(getWrites(Loop), [](WriteOp Write) -> Value {
            return Write.getValue();
          }));
    if (Found)
      return Found;
  }
  return nullptr;
}

} // namespace ingot
