#include "compiler/analysis/Placement.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::nn;

/// Recomputing about one transcendental costs less than a trip to memory.
static constexpr unsigned MostRecomputedCost = 32;
/// These two bound the code of a kernel, and the recursion that emits it.
static constexpr unsigned MostInlinedOps = 128, MostDepth = 64;

namespace {
/// What it takes to compute an op from the values that are not inlined.
struct InlinedSlice {
  unsigned Cost = 0, Ops = 1;
  /// Counts through shared values too, which may join the same kernel.
  unsigned Depth = 1;
  llvm::SmallSetVector<Value, 4> Leaves;

  /// Whether every user can afford to compute \p Result again.
  bool isCheapFor(Value Result) const {
    int64_t Read = 0;
    for (Value Leaf : Leaves)
      Read +=
          std::min(countOf(Leaf), countOf(Result)) * bytesOf(elementOf(Leaf));
    return Cost == 0 ||
           (Cost <= MostRecomputedCost && 2 * Read <= 3 * bytesOf(Result));
  }
};
} // namespace

/// Whether \p User asks for each element of \p Operand several times.
static bool rereads(Operation &User, Value Operand) {
  if (auto Kernel = dyn_cast<Anchor>(User))
    return !isa<DistributeOp, CumsumOp>(User) &&
           Kernel.getSkeleton() != Skeleton::Row &&
           Kernel.getSkeleton() != Skeleton::Column;
  if (auto Sums = dyn_cast<RangeSumOp>(User); Sums && Operand == Sums.getRows())
    return false;
  int64_t Supplied = 0;
  for (Value Each : User.getOperands())
    Supplied += countOf(Each);
  // A concatenation's operands add up to its result, so each is read once.
  int64_t Needed = countOf(User.getResult(0));
  return countOf(Operand) < Needed && Supplied != Needed;
}

/// Looks through ops that are only index arithmetic, or only widen.
static Operation *skipViews(Value V) {
  Operation *Op = V.getDefiningOp();
  while (isa<Inlinable>(Op) && !isa<CopyOp, BarrierOp>(Op) &&
         Op->getNumOperands() == 1 &&
         (cast<Inlinable>(Op).getCost() == 0 || getWidened(Op->getResult(0))))
    Op = Op->getOperand(0).getDefiningOp();
  return Op;
}

/// Whether \p Op rounds to 16 bits what the entry does not compute, such as a
/// weight. That is in memory anyway, so a copy would only add to it.
static bool narrowsGiven(Operation *Op) {
  Value Wide = isa<CastOp>(Op) ? getNarrowed(Op->getResult(0)) : Value();
  return Wide && skipViews(Wide)->getNumOperands() == 0;
}

/// Whether \p Op rounds to 16 bits what the entry computes. Done at once, that
/// leaves the narrow value as the one to store.
static bool narrowsComputed(Operation *Op) {
  return isa<CastOp>(Op) && getNarrowed(Op->getResult(0)) && !narrowsGiven(Op);
}

/// A sum of matmuls grows in each one's epilogue, so that its terms do not
/// wait in memory. \p Sums holds the earlier such ops.
static bool addsMatmuls(Operation &Op, const DenseSet<Operation *> &Sums) {
  auto IsMatmul = [](Value V) { return V.getDefiningOp<MatmulOp>(); };
  return isa<AddOp>(Op) && llvm::any_of(Op.getOperands(), IsMatmul) &&
         llvm::all_of(Op.getOperands(), [&](Value Term) {
           return IsMatmul(Term) || Sums.contains(Term.getDefiningOp());
         });
}

Placements::Placements(Block &Entry, bool Fuse) {
  DenseSet<Operation *> Sums;
  if (Fuse)
    markScored(Entry);
  for (Operation &Op : Entry) {
    if (addsMatmuls(Op, Sums))
      Sums.insert(&Op);
    bool IsEager = !Fuse || isa<CopyOp, BarrierOp>(Op) ||
                   narrowsComputed(&Op) || Sums.contains(&Op);
    if (IsEager && isa<Inlinable>(Op) && !isa<ConstantOp>(Op))
      store(&Op);
    markRoots(Op);
  }
  markShared(Entry);
}

/// What only an attention's scores need is made with them, and so takes no
/// memory of time by time. One that several heads share must also be cheap.
void Placements::markScored(Block &Entry) {
  constexpr unsigned MostRepeatedCost = 4;
  auto FindScores = [&](OpOperand &Use) {
    return isPerScore(Use) ? shapeOf(Use.get()) : Scored.lookup(Use.getOwner());
  };
  for (Operation &Op : llvm::reverse(Entry)) {
    auto Inline = dyn_cast<Inlinable>(Op);
    if (!Inline || isa<CopyOp, BarrierOp>(Op) || Op.use_empty() ||
        llvm::any_of(Op.getUses(),
                     [&](OpOperand &Use) { return FindScores(Use).empty(); }))
      continue;
    ArrayRef<int64_t> Scores = FindScores(*Op.use_begin());
    int64_t Count = countOf(Op.getResult(0));
    if (Inline.getCost() == 0 || Count >= countOf(Scores) ||
        (Count >= countOf(Scores.take_back(2)) &&
         Inline.getCost() <= MostRepeatedCost))
      Scored[&Op] = Scores;
  }
}

Placement Placements::operator[](Operation *Op) const {
  if (isa<Inlinable>(Op))
    return Decided.lookup_or(Op, Placement::Inline);
  return isa<Anchor>(Op) || isCommand(Op) ? Placement::Root : Placement::Given;
}

void Placements::markRoots(Operation &User) {
  auto Kernel = dyn_cast<Anchor>(User);
  bool NeedsMemory = isa<WriteOp>(User) || isCommand(&User) ||
                     (Kernel && Kernel.getSkeleton() == Skeleton::Library);
  for (Value Operand : User.getOperands()) {
    if (NeedsMemory) {
      if (Operation *Source = Operand.getDefiningOp(); isa<Inlinable>(Source))
        store(Source);
    } else if (rereads(User, Operand) ||
               (Scored.contains(&User) &&
                !Scored.contains(Operand.getDefiningOp()))) {
      Operation *Source = skipViews(Operand);
      if (Source->getNumOperands() != 0 && !narrowsGiven(Source) &&
          !Scored.contains(Source))
        store(Source);
    }
  }
}

void Placements::markShared(Block &Entry) {
  DenseMap<Operation *, InlinedSlice> Slices;
  for (Operation &Op : Entry) {
    bool IsInline = (*this)[&Op] == Placement::Inline;
    InlinedSlice Whole;
    for (Value Operand : Op.getOperands()) {
      auto Part = Slices.find(Operand.getDefiningOp());
      if (Part == Slices.end()) {
        Whole.Leaves.insert(Operand);
        continue;
      }
      Whole.Depth = std::max(Whole.Depth, Part->second.Depth + 1);
      Whole.Cost += Part->second.Cost;
      Whole.Ops += Part->second.Ops;
      Whole.Leaves.insert_range(Part->second.Leaves);
      // Most are needed no more, and a small table stays in the cache.
      if (Operand.hasOneUse())
        Slices.erase(Part);
    }
    if (!IsInline)
      continue;
    Whole.Cost += cast<Inlinable>(Op).getCost();
    if (Whole.Depth > MostDepth || Whole.Ops > MostInlinedOps) {
      store(&Op);
      continue;
    }
    Value Result = Op.getResult(0);
    if (!llvm::all_equal(Op.getUsers()) && !Whole.isCheapFor(Result) &&
        !narrowsGiven(skipViews(Result)) && !Scored.contains(&Op)) {
      Decided[&Op] = Placement::Shared;
      // To its users it is a leaf, at its depth.
      Whole = {.Ops = 0, .Depth = Whole.Depth, .Leaves = {}};
      Whole.Leaves.insert(Result);
    }
    Slices[&Op] = std::move(Whole);
  }
}
