#include "compiler/training/step/Embeddings.h"

#include "compiler/graph/Sorting.h"
#include "dialects/nn/Loops.h"
#include "dialects/nn/Slices.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {

/// With fewer rows for each lookup, sorting costs more than it saves.
static constexpr int64_t LeastRowsPerLookup = 4;

SmallVector<Change> runOptimizer(UpdateRule &Train, const Persistent &Parameter,
                                 Value Weight, Value Gradient,
                                 function_ref<Value()> UsedRows) {
  size_t Before = Train.state().size();
  SmallVector<Change> Changes{
      {&Parameter, Weight,
       Train.update(Parameter, Weight, Gradient, UsedRows)}};
  for (const Slot &Each : llvm::drop_begin(Train.state(), Before))
    Changes.push_back({Each.Tensor, Each.Old, Each.Current});
  return Changes;
}

static bool isLookedUp(OpOperand &Use) {
  auto Loop = dyn_cast<LoopOp>(Use.getOwner());
  if (!Loop)
    return isa<GatherOp>(Use.getOwner());
  return llvm::any_of(Loop.getOps<ReadOp>(), [&](ReadOp Read) {
    return &getOperandFor(Read) == &Use &&
           llvm::any_of(Read->getUses(), isLookedUp);
  });
}

std::optional<Embedding> Embedding::find(Value Table,
                                         const DenseSet<Value> &Active) {
  Embedding Own;
  Own.Table = Table;
  bool IsTable = false;
  for (OpOperand &Use : Table.getUses()) {
    Operation *User = Use.getOwner();
    if (isa<DetachOp>(User) || llvm::none_of(User->getResults(), [&](Value V) {
          return Active.contains(V);
        }))
      continue;
    IsTable |= isLookedUp(Use);
    if (auto Lookup = dyn_cast<GatherOp>(User))
      Own.Lookups.push_back(Lookup);
    else
      Own.HasOtherUses = true;
  }
  llvm::sort(Own.Lookups,
             [](GatherOp L, GatherOp R) { return L->isBeforeInBlock(R); });
  return IsTable ? std::optional(Own) : std::nullopt;
}

/// Whether they can be had before the forward pass, for little.
static bool isGiven(Value Indices) {
  return llvm::none_of(findBackwardSlice(Indices), [](Operation *Op) {
    auto Read = dyn_cast<ReadOp>(Op);
    return Read && !getPrefixedRole(Read) && !elementOf(Read).isInteger();
  });
}

Value Embedding::plan(const Persistent &Parameter, UpdateRule &Trial,
                      Block &Scratch, bool MayShrink) {
  for (GatherOp Lookup : Lookups) {
    Indices.push_back(Lookup.getIndices());
    Count += countOf(Indices.back());
  }
  int64_t Rows = shapeOf(Table).front();

  nn::Builder B(Parameter.Loc, Table.getContext());
  B.setInsertionPointToEnd(&Scratch);
  auto Any = [&](Type Element, ArrayRef<int64_t> Sizes) -> Value {
    return B.make<ReadOp>(RankedTensorType::get(Sizes, Element), "any");
  };
  Value Weight = Any(elementOf(Table), shapeOf(Table)),
        Numbers = Any(B.getI64Type(), 1);
  SomeRows One{Numbers,
               Numbers,
               B.make<GatherOp>(Weight, Numbers),
               Any(elementOf(Table), shapeOf(Table)),
               {}};
  SmallVector<Change> Changes =
      runOptimizer(Trial, Parameter, Weight, One.WholeGradient, [&] {
        return One.Used = One.Used ? One.Used : Any(B.getI1Type(), Rows);
      });
  IsCompact = MayShrink && !HasOtherUses &&
              LeastRowsPerLookup * Count <= Rows && Count < MostSorted &&
              llvm::all_of(Indices, isGiven) && updateRows(B, One, Changes);
  if (!IsCompact && !One.Used)
    Indices.clear();
  if (!IsCompact)
    return Table;

  // Whatever takes no gradient goes on reading the whole table.
  B.setInsertionPointAfterValue(Table);
  Value Own = B.clone(*Table.getDefiningOp())->getResult(0);
  for (GatherOp Lookup : Lookups)
    Lookup.getTableMutable().assign(Own);
  return Own;
}

Value Embedding::joinIndices(nn::Builder &B) const {
  return B.concat(llvm::map_to_vector(Indices,
                                      [&](Value Each) -> Value {
                                        return B.convert(
                                            B.reshape(Each, countOf(Each)),
                                            B.getI64Type());
                                      }),
                  0);
}

/// A lookup takes the first of the rows that have its number. The rest get no
/// gradient.
void Embedding::shrink(GradOp Grad, unsigned Number) {
  OpOperand &Parameter = Grad.getParametersMutable()[Number];
  int64_t Rows = shapeOf(Parameter.get()).front();
  nn::Builder B(Parameter.get().getLoc(), Grad.getOperation());
  Groups ByRow(B, joinIndices(B), Rows);
  Sorted = ByRow.Sorted;
  Value Before = B.slice(B.pad(Sorted, 0, 1, 0, -1), 0, 0, Count);
  Firsts = B.select(B.compare(Predicate::Ne, Sorted, Before), Sorted, -1.0);
  Parameter.set(B.make<GatherOp>(Parameter.get(), Sorted));

  Value Inside = Grad.getBody()->getArgument(Number);
  Inside.setType(Parameter.get().getType());
  Grad.getGradients()[Number].setType(Inside.getType());
  for (Operation *User : Inside.getUsers()) {
    OpOperand &Own = cast<GatherOp>(User).getIndicesMutable();
    B.setInsertionPoint(User);
    B.setLoc(User->getLoc());
    Own.set(ByRow.findStarts(B.clamp(Own.get(), Rows)));
  }
}

Value Embedding::takeRows(nn::Builder &B, Value Gradient) const {
  Shape Column(rankOf(Gradient), 1);
  Column.front() = Count;
  return B.select(B.reshape(B.compare(Predicate::Ge, Firsts, 0.0), Column),
                  B.make<GatherOp>(Gradient, Sorted), 0.0);
}

/// A row that anything but a plain lookup uses shows itself by its gradient.
Value Embedding::findUsed(nn::Builder &B, Value Gradient) const {
  int64_t Rows = shapeOf(Gradient).front();
  Type F32 = B.getF32Type();
  Expr Uses = B.constant(0, F32, Rows);
  if (!Indices.empty())
    Uses = B.make<ScatterAddOp>(Uses.getType(), B.constant(1, F32, Count),
                                joinIndices(B));
  if (HasOtherUses)
    Uses = Uses + B.reduce(Reduction::Max,
                           apply<AbsOp>(B.reshape(
                               Gradient, {Rows, countOf(Gradient) / Rows})),
                           1);
  return B.compare(Predicate::Ne, Uses, 0.0);
}

SmallVector<Change> Embedding::update(nn::Builder &B, UpdateRule &Train,
                                      const Persistent &Parameter, Value Weight,
                                      Value Gradient) {
  B.setLoc(Parameter.Loc);
  SomeRows Rows{Sorted, Firsts, Gradient, Gradient, {}};
  if (IsCompact)
    Rows.WholeGradient =
        B.make<ScatterAddOp>(Weight.getType(), Gradient, Sorted);
  SmallVector<Change> Changes =
      runOptimizer(Train, Parameter, Weight, Rows.WholeGradient, [&] {
        return Rows.Used =
                   Rows.Used ? Rows.Used : findUsed(B, Rows.WholeGradient);
      });
  if (IsCompact)
    updateRows(B, Rows, Changes);
  return Changes;
}

} // namespace ingot::step
