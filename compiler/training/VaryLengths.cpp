/// \file
/// Steps that cost only what the longest sample of their batch needs.

#include "compiler/analysis/Launches.h"
#include "compiler/analysis/Work.h"
#include "compiler/graph/CutTails.h"
#include "compiler/support/Labels.h"
#include "compiler/support/Remarks.h"
#include "compiler/training/Globals.h"
#include "compiler/training/Passes.h"
#include "dialects/exec/Ops.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_VARYLENGTHSPASS
#include "compiler/training/Passes.h.inc"

static constexpr Remarks Remark("vary-lengths");

/// The lengths that get a step of their own, in eighths of the most. Each has
/// kernels to compile.
static constexpr std::array Eighths{6, 4, 2, 1};
/// The share of the full step's work that the shortest must get below.
static constexpr double MostWork = 0.75;

/// Whole vectors, where that leaves a choice.
static int64_t chooseLength(int64_t Most, int Share) {
  int64_t Grain = Most >= 64 ? 8 : 4;
  return std::min(Most,
                  llvm::divideCeilSigned(Most * Share, 8 * Grain) * Grain);
}

static bool isFree(Operation *Op) {
  return Op->getNumOperands() == 0 || Op->hasTrait<Rearranges>() ||
         isa<ConcatOp>(Op);
}

/// Roughly, and of its forward passes alone.
static double measure(EntryOp Step) {
  // The multiply-adds that take as long as one element of any other op.
  constexpr double FlopsPerElement = 32;
  double Total = 0;
  Step.walk([&](Operation *Op) {
    if (Op->getParentOfType<GradOp>() && Op->getNumResults() != 0 &&
        !isFree(Op) && !isa<LoopOp>(Op))
      Total += static_cast<double>(countRuns(Op)) *
               (static_cast<double>(countOf(Op->getResult(0))) +
                countWork(*Op).Flops / FlopsPerElement);
  });
  return Total;
}

namespace {

/// A copy of a step, for samples of at most some lengths.
class ShorterStep {
public:
  ShorterStep(EntryOp Step, ArrayRef<std::string> Symbols,
              ArrayRef<int64_t> Lengths);

  /// The last op that takes what was computed for all positions, and has none
  /// itself.
  Operation *findObstacle();

  OwningOpRef<EntryOp> Entry;

private:
  ArrayRef<std::string> Symbols;
};

} // namespace

ShorterStep::ShorterStep(EntryOp Step, ArrayRef<std::string> Symbols,
                         ArrayRef<int64_t> Lengths)
    : Entry(Step.clone()), Symbols(Symbols) {
  Entry->setKind(EntryKind::Shorter);
  Entry->setLengths(Lengths);
  Entry->walk([&](ReadOp Read) {
    const auto *Own = llvm::find(Symbols, Read.getGlobal());
    if (Own == Symbols.end())
      return;
    int64_t Length = Lengths[Own - Symbols.begin()];
    nn::Builder B(Read.getLoc(), Read.getOperation());
    Value Real = B.slice(B.clone(*Read)->getResult(0), 1, 0, Length);
    Read.replaceAllUsesWith(Value(B.pad(Real, 1, 0, shapeOf(Read)[1] - Length,
                                        getPadding(elementOf(Read)))));
  });
  for (GradOp Grad : Entry->getOps<GradOp>())
    cutTails(*Grad.getBody());
}

Operation *ShorterStep::findObstacle() {
  // The values that have an axis as long as a varying one, and follow from it.
  DenseSet<Value> Following, Long, Computed;
  SmallVector<int64_t> Sizes;
  Operation *Last = nullptr;
  Entry->walk([&](Operation *Op) {
    auto Read = dyn_cast<ReadOp>(Op);
    if (Read && llvm::is_contained(Symbols, Read.getGlobal()))
      Sizes.push_back(shapeOf(Read)[1]);
    else if (llvm::none_of(Op->getOperands(),
                           [&](Value V) { return Following.contains(V); }))
      return;
    Following.insert_range(Op->getResults());
    bool TakesComputed = llvm::any_of(
        Op->getOperands(), [&](Value V) { return Computed.contains(V); });
    bool TakesLong = llvm::any_of(Op->getOperands(),
                                  [&](Value V) { return Long.contains(V); });
    bool IsLong = false;
    for (Value Result : Op->getResults()) {
      auto IsTime = [&](int64_t Size) {
        return llvm::is_contained(Sizes, Size);
      };
      bool Follows = llvm::any_of(Op->getOpOperands(), [&](OpOperand &Use) {
        return Long.contains(Use.get()) &&
               (keepsPlaces(Op) || isa<MatmulOp, ExpertsOp>(Op));
      });
      if (!Follows && !((TakesLong || isa<ConcatOp>(Op)) &&
                        llvm::any_of(shapeOf(Result), IsTime)))
        continue;
      IsLong = true;
      Long.insert(Result);
      if (isa<FloatType>(elementOf(Result)) &&
          (TakesComputed || !isFree(Op) || isa<GatherOp>(Op)))
        Computed.insert(Result);
    }
    if (TakesComputed && !IsLong && !isa<SliceOp, YieldOp>(Op) &&
        Op->getParentOfType<GradOp>())
      Last = Op;
  });
  return Last;
}

static std::string describe(Location Loc) {
  FileLineColLoc Place = placeOf(Loc);
  return Place ? llvm::formatv("on line {0}", Place.getLine()).str() : "";
}

namespace {
struct VaryLengths : impl::VaryLengthsPassBase<VaryLengths> {
  void runOnOperation() override {
    ModuleOp Module = getOperation();
    Globals Known(Module);
    SmallVector<std::string> Symbols;
    Shape Most;
    for (auto Input : Module.getOps<exec::VaryingOp>()) {
      Symbols.push_back(GlobalOp::getSymbolFor(Role::Input, Input.getInput()));
      Most.push_back(
          cast<RankedTensorType>(Known.lookUp(Symbols.back()).getType())
              .getDimSize(1));
    }
    SmallVector<EntryOp> Steps = findSteps(Module);
    if (Symbols.empty() || Steps.empty())
      return;

    EntryOp Step = Steps.front();
    SmallVector<Shape> Made{Most};
    for (int Share : llvm::reverse(Eighths)) {
      Shape Lengths = llvm::map_to_vector<4>(
          Most, [&](int64_t Each) { return chooseLength(Each, Share); });
      if (llvm::is_contained(Made, Lengths))
        continue;
      ShorterStep Own(Step, Symbols, Lengths);
      if (Made.size() == 1) {
        bool Pays = measure(*Own.Entry) < MostWork * measure(Step);
        if (Operation *Obstacle = Own.findObstacle(); Obstacle || !Pays)
          Remark.declined(Obstacle ? Obstacle->getLoc() : Step.getLoc(),
                          "{0} at the full length of {1}, since padding may "
                          "reach what counts {2}",
                          Pays ? "a part of each step runs" : "each step runs",
                          Most.front(),
                          Obstacle ? describe(Obstacle->getLoc())
                                   : "in the model");
        if (!Pays)
          return;
      }
      Made.push_back(Lengths);
      Module.getBody()->getOperations().insertAfter(Step->getIterator(),
                                                    Own.Entry.release());
    }
    if (Made.size() > 1)
      Remark.decided(Step.getLoc(),
                     "a step runs at the least length of {0}, {1} that holds "
                     "its longest sample",
                     llvm::iterator_range(llvm::map_to_vector(
                         llvm::drop_begin(Made),
                         [](const Shape &Each) { return Each.front(); })),
                     Most.front());
  }
};
} // namespace

} // namespace ingot
