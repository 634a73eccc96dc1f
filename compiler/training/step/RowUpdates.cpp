#include "compiler/training/step/RowUpdates.h"

#include "dialects/nn/Axes.h"
#include "dialects/nn/Loops.h"
#include "dialects/nn/Slices.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {

namespace {

class RowUpdate {
public:
  RowUpdate(nn::Builder &B, const SomeRows &Rows, ValueRange Nexts);

  bool follows(Value V) const { return Following.contains(V); }
  /// What \p V is in a row with no gradient: another value, or null for 0.
  Value settle(Value V) const {
    return Settled.lookup_or(V, getConstant(V) == 0.0 ? Value() : V);
  }
  /// The rows of \p V, or null if they need the gradient of others.
  Value take(Value V);

private:
  Value settle(Operation *Op) const;
  Value build(Value V);

  nn::Builder &B;
  const SomeRows &Rows;
  int64_t Count;
  DenseSet<Value> Following;
  DenseMap<Value, Value> Settled, Taken;
};

} // namespace

RowUpdate::RowUpdate(nn::Builder &B, const SomeRows &Rows, ValueRange Nexts)
    : B(B), Rows(Rows), Count(shapeOf(Rows.WholeGradient).front()) {
  Taken[Rows.WholeGradient] = Rows.Gradient;
  if (Rows.Used)
    Taken[Rows.Used] = B.constant(1, B.getI1Type(), shapeOf(Rows.Numbers));
  for (Value Source : llvm::make_first_range(Taken)) {
    Following.insert(Source);
    Settled[Source] = {};
  }
  // Whatever else an optimizer reads is older than its gradient.
  Operation *First = Rows.WholeGradient.getDefiningOp();
  for (Operation *Op : inBlockOrder(findBackwardSlice(Nexts, [&](Value V) {
         return !follows(V) && First->isBeforeInBlock(V.getDefiningOp());
       })))
    if (llvm::any_of(Op->getOperands(), [&](Value V) { return follows(V); })) {
      Following.insert_range(Op->getResults());
      Value Own = settle(Op);
      Settled[Op->getResult(0)] = Own;
    }
}

/// It takes factors and divisors to be finite, as they are in any sound update.
Value RowUpdate::settle(Operation *Op) const {
  auto In = llvm::map_to_vector(Op->getOperands(),
                                [&](Value V) { return settle(V); });
  auto Reduce = dyn_cast<ReduceOp>(Op);
  bool KeepsZero =
      Op->hasTrait<Rearranges>() ||
      (Reduce && Reduce.getKind() != Reduction::ExpSum) ||
      isa<NegOp, AbsOp, SignOp, SqrtOp, TanhOp, CastOp, DivOp>(Op) ||
      (isa<PowOp>(Op) && getConstant(Op->getOperand(1)) > 0.0);
  if ((KeepsZero && !In[0]) || (isa<MulOp, AndOp>(Op) && (!In[0] || !In[1])))
    return {};
  if (isa<AddOp, SubOp>(Op) && !In[1])
    return In[0];
  if (isa<AddOp>(Op) && !In[0])
    return In[1];
  if (isa<SelectOp>(Op) && (!In[0] || In[1] == In[2]))
    return In[2];
  if (auto Test = dyn_cast<CompareOp>(Op);
      Test && !In[0] && !In[1] &&
      llvm::is_contained({Predicate::Ne, Predicate::Lt, Predicate::Gt},
                         Test.getPredicate()))
    return {};
  return Op->getResult(0);
}

Value RowUpdate::build(Value V) {
  Operation *Op = V.getDefiningOp();
  if (rankOf(V) == 0 || shapeOf(V).front() != Count)
    return {};
  B.setLoc(Op->getLoc());
  if (auto Constant = dyn_cast<ConstantOp>(Op))
    return B.resize(
        Constant, prependAxis(countOf(Rows.Numbers), shapeOf(V).drop_front()));
  std::optional<Passage> Through =
      followAxis(cast<OpResult>(V), {countOf(V) / Count, Count});
  SmallVector<Value> Operands;
  if (Through)
    for (auto [Operand, Stride] :
         llvm::zip(Op->getOperands(), Through->Operands))
      Operands.push_back(Stride == 0 ? (follows(Operand) ? Value() : Operand)
                         : Stride * Count == countOf(Operand) ? take(Operand)
                                                              : Value());
  B.setLoc(Op->getLoc());
  if (Through && !llvm::is_contained(Operands, Value()))
    return cloneResized(B, Op, *Through, countOf(Rows.Numbers),
                        Operands)[cast<OpResult>(V).getResultNumber()];
  return follows(V) ? Value() : B.make<GatherOp>(V, Rows.Numbers);
}

Value RowUpdate::take(Value V) {
  if (auto Known = Taken.find(V); Known != Taken.end())
    return Known->second;
  Value Own = build(V);
  return Taken[V] = Own;
}

bool updateRows(nn::Builder &B, const SomeRows &Rows,
                MutableArrayRef<Change> Changes) {
  RowUpdate Own(B, Rows,
                llvm::map_to_vector(Changes, std::mem_fn(&Change::Next)));
  if (!llvm::all_of(Changes, [&](Change Each) {
        return !Own.follows(Each.Next) ||
               (Own.settle(Each.Next) == Each.Old && Own.take(Each.Next));
      }))
    return false;
  for (auto &[Tensor, Old, Next] : Changes)
    if (Own.follows(Next)) {
      B.setLoc(Next.getLoc());
      Next = B.make<PutRowsOp>(Old, Own.take(Next), Rows.Firsts);
    }
  return true;
}

} // namespace ingot::step
