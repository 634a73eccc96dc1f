/// \file
/// Brings reductions into the form that the row and column skeletons run.

#include "compiler/graph/Passes.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "dialects/nn/Builder.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SPLITREDUCTIONSPASS
#include "compiler/graph/Passes.h.inc"

static constexpr Remarks Remark("split-reductions");

/// How many places one stage should combine, or 0 to do all at once.
static int64_t getStageLength(ReductionSpace Space) {
  if (Space.Inner > 1)
    return Space.Reduced > 128 ? 32 : 0;
  // Many rows are parallel work already, and a whole row fuses with its users.
  int64_t Longest = Space.Outer < 4 ? 1 << 14 : 1 << 18;
  return Space.Reduced > Longest ? 4096 : 0;
}

/// A divisor of \p Total within a factor of two of \p Ideal, the more even the
/// better; or else \p Ideal.
static int64_t findDivisorNear(int64_t Total, int64_t Ideal) {
  int64_t Best = Ideal, BestEvenness = 0;
  for (int64_t Length = Ideal / 2; Length < Ideal * 2; ++Length) {
    int64_t Evenness = Length & -Length;
    if (Total % Length == 0 && Evenness > BestEvenness)
      std::tie(Best, BestEvenness) = std::pair(Length, Evenness);
  }
  return Best;
}

/// Reduces the middle axis of \p Input, seen as \p Space, to [Outer, Inner].
static Value reduceInStages(nn::Builder &B, Reduction Kind, Value Input,
                            ReductionSpace Space) {
  auto [Outer, Reduced, Inner] = Space;
  if (Reduced == 1)
    return B.reshape(Input, {Outer, Inner});
  Input = B.reshape(Input, {Outer, Reduced, Inner});
  int64_t Ideal = getStageLength(Space);
  if (Ideal == 0)
    return B.reduce(Kind, Input, 1);

  int64_t Length = findDivisorNear(Reduced, Ideal);
  int64_t Parts = Reduced / Length, Rest = Reduced % Length;
  Value Even = B.reshape(B.slice(Input, 1, 0, Parts * Length),
                         {Outer, Parts, Length, Inner});
  Value Partial = B.reduce(Kind, Even, 2);
  if (Rest != 0) {
    Value Last = reduceInStages(
        B, Kind, B.slice(Input, 1, Reduced - Rest, Rest), {Outer, Rest, Inner});
    Partial = B.concat({Partial, B.unsqueeze(Last, 1)}, 1);
    ++Parts;
  }
  return reduceInStages(B, Kind, Partial, {Outer, Parts, Inner});
}

static Value split(ReduceOp Op) {
  nn::Builder B(Op.getLoc(), Op.getOperation());
  Value Partial = Op.getInput();
  if (isa<FloatType>(elementOf(Op)))
    Partial = B.toF32(Partial);
  else if (elementOf(Op).isUnsignedInteger())
    Partial = B.convert(Partial, B.getI32Type());

  // Take the runs of adjacent axes from the last to the first.
  ArrayRef<int64_t> Sizes = shapeOf(Op.getInput()), Axes = Op.getAxes();
  while (!Axes.empty()) {
    int64_t End = Axes.back() + 1, First = End;
    for (; !Axes.empty() && Axes.back() == First - 1; Axes = Axes.drop_back())
      --First;
    int64_t Outer = countOf(Sizes.take_front(First));
    int64_t Reduced = countOf(Sizes.slice(First, End - First));
    Partial =
        reduceInStages(B, Op.getKind(), Partial,
                       {Outer, Reduced, countOf(Partial) / (Outer * Reduced)});
  }
  return B.convert(B.reshape(Partial, shapeOf(Op)), elementOf(Op));
}

/// The sums along the middle axis of \p Input, seen as \p Space: within each
/// piece of it, plus those of the pieces before.
static Value accumulateInStages(nn::Builder &B, Value Input,
                                ReductionSpace Space) {
  constexpr int64_t Longest = 256;
  auto [Outer, Along, Inner] = Space;
  Input = B.reshape(Input, {Outer, Along, Inner});
  if (Along <= Longest)
    return B.make<CumsumOp>(Input, 1);
  int64_t Pieces = llvm::divideCeilSigned(Along, Longest);
  int64_t Length = llvm::divideCeilSigned(Along, Pieces);
  Input = B.pad(Input, 1, 0, Pieces * Length - Along);
  Expr Within =
      B.make<CumsumOp>(B.reshape(Input, {Outer, Pieces, Length, Inner}), 2);
  Value Totals = B.slice(B.slice(Within, 2, Length - 1, 1), 1, 0, Pieces - 1);
  Value Before =
      B.pad(accumulateInStages(B, Totals, {Outer, Pieces - 1, Inner}), 1, 1, 0);
  return B.slice(B.reshape(Within + B.unsqueeze(Before, 2), shapeOf(Input)), 1,
                 0, Along);
}

namespace {
struct SplitReductions : impl::SplitReductionsPassBase<SplitReductions> {
  void runOnOperation() override {
    int64_t Stages = 0;
    getOperation().walk([&](ReduceOp Op) {
      Operation *Before = Op->getPrevNode();
      Op.replaceAllUsesWith(split(Op));
      int64_t Made = 0;
      for (Operation *New = Op->getPrevNode(); New != Before;
           New = New->getPrevNode())
        Made += isa<ReduceOp>(New) ? 1 : 0;
      Stages += Made > 1 && isInStep(Op) ? Made - 1 : 0;
      Op.erase();
    });
    getOperation().walk([](CumsumOp Op) {
      nn::Builder B(Op.getLoc(), Op.getOperation());
      Op.replaceAllUsesWith(Value(B.reshape(
          accumulateInStages(B, Op.getInput(), Op.getSpace()), shapeOf(Op))));
      Op.erase();
    });
    Remark.count(getOperation(), "added-stages", Stages);
    if (Stages != 0)
      Remark.decided(getOperation(),
                     "long reductions gained {0}, so that threads can share "
                     "them and still sum in a fixed order",
                     formatNoun(Stages, "stage", "stages"));
  }
};
} // namespace

} // namespace ingot
