#include "compiler/training/step/Partition.h"

#include "dialects/nn/Loops.h"

#include <cmath>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {

Value maskRows(nn::Builder &B, Value Like, FlatAxis Along, Value Real) {
  Type I32 = B.getI32Type();
  Expr IsReal = B.compare(Predicate::Lt, B.iota({Along.Size, 1}, I32),
                          B.convert(Real, I32));
  return B.reshape(B.broadcast(IsReal, getView(Like, Along)), shapeOf(Like));
}

Partition::Partition(const BatchAxis &Samples, Part Given)
    : Own(Given), Batch(Samples.regroup(Own.Unit)), Units(Batch.rows()),
      LocalUnits(Own.Rows / Own.Unit),
      Divides(Units > 1 && (LocalUnits < Units || Own.Real)),
      B(Samples.graph().front().getLoc(),
        Samples.graph().front().getContext()) {}

bool Partition::canBeLocal(Value V) {
  return Own.RunsInStep || !Batch.get(V).findMixer();
}

std::optional<Passage> Partition::findReduction(Operation *Op) {
  if (Batch.get(Op->getResult(0)).Stride != 0)
    return std::nullopt;
  for (OpOperand &Use : Op->getOpOperands())
    if (FlatAxis Along = Batch.axisOf(Use.get()); Along.Stride != 0)
      if (std::optional<Passage> Through = followAxis(Use, Along);
          Through && Through->Reduces && Batch.agrees(Op, *Through))
        return Through;
  return std::nullopt;
}

/// Whether \p Op, which has no batch axis, is linear in all that varies.
bool Partition::isLinear(Operation *Op) {
  auto Varies = [&](Value V) { return Batch.get(V).Varies; };
  if (!Batch.get(Op->getResult(0)).Mixer ||
      llvm::any_of(Op->getOperands(),
                   [&](Value V) { return Batch.get(V).Stride != 0; }))
    return false;
  if (auto Reduce = dyn_cast<ReduceOp>(Op))
    return Reduce.getKind() == Reduction::Sum;
  if (isa<CastOp>(Op))
    return !elementOf(Op->getOperand(0)).isInteger(1) &&
           bytesOf(elementOf(Op->getResult(0))) >= 4 &&
           (elementOf(Op->getResult(0)).isF32() ||
            elementOf(Op->getOperand(0)).isInteger());
  if (isa<MulOp>(Op))
    return !llvm::all_of(Op->getOperands(), Varies);
  if (isa<DivOp>(Op) || Op->hasTrait<Rearranges>())
    return llvm::none_of(Op->getOperands().drop_front(), Varies);
  return isa<AddOp, SubOp, NegOp, ConcatOp>(Op);
}

/// The operands of a linear op that are split into terms. The rest are factors
/// or indices.
static OperandRange getTerms(Operation *Op, BatchAxis &Batch) {
  if (isa<AddOp, SubOp, ConcatOp>(Op))
    return Op->getOperands();
  bool IsSecond = isa<MulOp>(Op) && !Batch.get(Op->getOperand(0)).Varies;
  return Op->getOperands().slice(IsSecond ? 1 : 0, 1);
}

Operation *Partition::findExchange(Value V) {
  Operation *Found = nullptr;
  llvm::SetVector<Value> Terms;
  Terms.insert(V);
  for (size_t Next = 0; Divides && !Found && Next < Terms.size(); ++Next) {
    Operation *Op = Terms[Next].getDefiningOp();
    std::optional<Passage> Through = findReduction(Op);
    if (Through && Through->Reduces == Reduction::Sum) {
      for (Value Operand : Op->getOperands())
        Found = Found ? Found : Batch.get(Operand).findMixer();
    } else if (isLinear(Op)) {
      Terms.insert_range(getTerms(Op, Batch));
    } else {
      Found = Batch.get(Terms[Next]).findMixer();
    }
  }
  return Found;
}

Expr Partition::inUnits(Value Samples) {
  return Own.Unit == 1
             ? B(Samples)
             : B.binary<FloorDivOp>(Samples, static_cast<double>(Own.Unit));
}

Expr Partition::addUp(Value Term) {
  Value Wide = B.convert(Term, getSumType(elementOf(Term)));
  return B.convert(
      B.make<CollectiveOp>(Wide.getType(), Collective::AllReduce, Wide),
      elementOf(Term));
}

/// Swaps the first two of three axes.
static Value swapOuter(nn::Builder &B, Value V) {
  ArrayRef<int64_t> Sizes = shapeOf(V);
  return Sizes[0] == 1 || Sizes[1] == 1
             ? B.reshape(V, {Sizes[1], Sizes[0], Sizes[2]})
             : B.transpose(V, {1, 0, 2});
}

Value putRowsFirst(nn::Builder &B, Value V, FlatAxis Along) {
  return swapOuter(B, B.reshape(V, getView(V, Along)));
}

Value Partition::take(Value All, int64_t Stride) {
  if (LocalUnits == Units)
    return B.reshape(All, resize(All, {Stride, Units}, Units));
  Value Mine =
      B.make<GatherOp>(putRowsFirst(B, All, {Stride, Units}),
                       B.iota(LocalUnits, B.getI64Type()) + inUnits(Own.First));
  return B.reshape(swapOuter(B, Mine),
                   resize(All, {Stride, Units}, LocalUnits));
}

/// Parts that take turns can only add up, so each fills its rows among zeros.
Value Partition::gather(Value Mine, ArrayRef<int64_t> Like, int64_t Stride) {
  Value Rows = putRowsFirst(B, Mine, {Stride, LocalUnits}), All;
  Shape Sizes(shapeOf(Rows));
  Sizes.front() = Units;
  if (Own.RunsInStep) {
    All = B.make<CollectiveOp>(typeOf(Rows).clone(Sizes), Collective::AllGather,
                               Rows);
  } else {
    Type I64 = B.getI64Type();
    Expr Places = B.iota(Units, I64) - inUnits(Own.First);
    Expr IsMine = B.binary<AndOp>(
        B.compare(Predicate::Ge, Places, 0.0),
        B.compare(Predicate::Lt, Places,
                  Own.Real ? inUnits(Own.Real) : B.integer(LocalUnits, I64)));
    All = addUp(B.select(B.reshape(IsMine, {Units, 1, 1}),
                         B.make<GatherOp>(Rows, Places), 0.0));
  }
  return B.reshape(swapOuter(B, All), Like);
}

Value Partition::need(Value V, int64_t Form) {
  if (Form == Whole && !Batch.get(V).Varies)
    return V;
  Value Known = Built.lookup({V, Form});
  if (!Known)
    Pending.emplace_back(V, Form);
  return Known;
}

bool Partition::needAll(ValueRange Values, ArrayRef<int64_t> Forms,
                        SmallVectorImpl<Value> &Found) {
  for (auto [V, Form] : llvm::zip_equal(Values, Forms))
    Found.push_back(need(V, Form));
  return !llvm::is_contained(Found, Value());
}

Value Partition::buildReduction(Operation *Op, const Passage &Through) {
  SmallVector<Value> Operands;
  if (!needAll(Op->getOperands(), Through.Operands, Operands))
    return {};
  double Neutral = Through.Reduces == Reduction::Sum   ? 0
                   : Through.Reduces == Reduction::Max ? -HUGE_VAL
                                                       : HUGE_VAL;
  if (Own.Real)
    Operands.front() = B.select(maskRows(B, Operands.front(),
                                         {Through.Operands.front(), LocalUnits},
                                         inUnits(Own.Real)),
                                Operands.front(), Neutral);
  return cloneResized(B, Op, Through, LocalUnits, Operands).front();
}

/// Each unit's own extreme is gathered, and the ties among those share.
Value Partition::buildExtreme(ReduceOp Op, int64_t Stride) {
  Value Mine = need(Op.getInput(), Stride);
  if (!Mine)
    return {};
  AxisPlace Place =
      findPlace(shapeOf(Op.getInput()), {Stride, Units}).value_or(AxisPlace());
  Shape Sizes(shapeOf(Mine)), Axes;
  int64_t Outer = Sizes[Place.Axis] / LocalUnits / Place.Stride;
  Sizes[Place.Axis] = Place.Stride;
  Sizes.insert(Sizes.begin() + Place.Axis, {Outer, LocalUnits});
  int64_t Kept = Place.Axis;
  for (int64_t Axis : Op.getAxes()) {
    if (Axis <= Place.Axis)
      Axes.push_back(Axis);
    if (Axis >= Place.Axis)
      Axes.push_back(Axis + 2);
    Kept -= Axis < Place.Axis ? 1 : 0;
  }
  Value Each = B.reduce(Op.getKind(), B.reshape(Mine, Sizes), Axes);
  Shape All(shapeOf(Each));
  All[Kept] = Units;
  return B.reduce(Op.getKind(), gather(Each, All, stridesOf(Each)[Kept]), Kept);
}

/// Whether the turns of \p Loop keep the rows apart, and a part can run them.
bool Partition::runsLocally(LoopOp Loop) {
  auto HasRows = [&](Value V) { return Batch.get(V).Stride != 0; };
  return llvm::any_of(Loop.getResults(), HasRows) &&
         canBeLocal(Loop.getResult(0));
}

/// Its graph is partitioned where it is, and a copy keeps what that has added.
Value Partition::buildLoop(OpResult V) {
  auto Loop = cast<LoopOp>(V.getOwner());
  auto StrideOf = [&](Value Each) { return Batch.get(Each).Stride; };
  Shape Results(llvm::map_range(Loop.getResults(), StrideOf));
  Shape Forms(llvm::map_range(Loop.getOperands(), StrideOf));
  std::copy_n(Results.begin(), Loop.getCarried().size(), Forms.begin());
  auto Written = llvm::map_to_vector(
      getWrites(Loop), [](WriteOp Write) -> Value { return Write.getValue(); });
  SmallVector<Value> Operands, Nexts;
  if (bool HasOperands = needAll(Loop.getOperands(), Forms, Operands);
      !needAll(Written, Results, Nexts) || !HasOperands)
    return {};

  IRMapping Copies;
  auto Mine = cast<LoopOp>(B.clone(*Loop, Copies));
  Mine->setOperands(Operands);
  for (auto [Write, Next] : llvm::zip_equal(getWrites(Mine), Nexts))
    Write.getValueMutable().assign(Copies.lookup(Next));
  for (auto [Old, New, Stride] :
       llvm::zip_equal(Loop.getResults(), Mine.getResults(), Results)) {
    New.setType(typeOf(Old).clone(resize(Old, {Stride, Units}, LocalUnits)));
    Built[{Old, Stride}] = New;
  }
  auto Inside = OpBuilder::atBlockBegin(Mine.getBody());
  auto IsInside = [&](OpOperand &Use) {
    return Mine->isProperAncestor(Use.getOwner());
  };
  for (Value Scalar : {Own.First, Own.Real})
    if (Scalar && llvm::any_of(Scalar.getUses(), IsInside))
      Scalar.replaceUsesWithIf(addFixed(Inside, Loop.getLoc(), Mine, Scalar),
                               IsInside);
  eraseDeadOps(Mine);
  return Mine.getResult(V.getResultNumber());
}

Value Partition::buildWhole(OpResult V) {
  Operation *Op = V.getOwner();
  int64_t Stride = Batch.get(V).Stride;
  // A broadcast is gathered while it is small.
  if (Stride != 0 && canBeLocal(V) && !isa<BroadcastOp, RankOp>(Op)) {
    Value Mine = need(V, Stride);
    return Mine ? gather(Mine, shapeOf(V), Stride) : Value();
  }
  if (auto Loop = dyn_cast<LoopOp>(Op); Loop && runsLocally(Loop))
    return buildLoop(V);
  if (auto Custom = dyn_cast<CustomGradientOp>(Op))
    return buildWholeRule(Custom);
  if (std::optional<Passage> Through = findReduction(Op);
      Through && llvm::all_of(Op->getOperands(),
                              [&](Value Each) { return canBeLocal(Each); })) {
    if (Through->Reduces != Reduction::Sum)
      return buildExtreme(cast<ReduceOp>(Op), Through->Operands.front());
    Value Term = need(V, Partial);
    return Term ? addUp(Term) : Value();
  }
  SmallVector<Value> Operands;
  if (!needAll(Op->getOperands(), Shape(Op->getNumOperands(), Whole), Operands))
    return {};
  Operation *Copy = B.clone(*Op);
  Copy->setOperands(Operands);
  for (auto [Old, New] : llvm::zip(Op->getResults(), Copy->getResults()))
    Built[{Old, Whole}] = New;
  return Copy->getResult(V.getResultNumber());
}

/// For an op that makes its rows out of no others. Null if it cannot.
Value Partition::buildSource(OpResult V, int64_t Stride) {
  Operation *Op = V.getOwner();
  RankedTensorType Mine =
      typeOf(V).clone(resize(V, {Stride, Units}, LocalUnits));
  if (auto Constant = dyn_cast<ConstantOp>(Op))
    return B.resize(Constant, Mine.getShape());
  if (auto Read = dyn_cast<ReadOp>(Op); Read && Batch.get(V).Stride == Stride) {
    if (!Own.InputRow || findVariable(Read))
      return B.make<ReadOp>(Mine, Read.getGlobalAttr());
    Shape Sizes(shapeOf(V));
    Sizes.front() = Own.InputRows;
    // A gather clamps, so the last sample pads the last part.
    return B.make<GatherOp>(
        B.make<ReadOp>(Mine.clone(Sizes), Read.getGlobalAttr()),
        B.iota(Own.Rows, B.getI64Type()) + Own.InputRow);
  }
  if (!isa<IotaOp, RandomOp>(Op) || Stride * Units != countOf(V))
    return {};
  Expr Skipped = inUnits(Own.First) * B.integer(Stride, B.getI64Type());
  if (isa<IotaOp>(Op))
    return B.iota(Mine.getShape(), elementOf(V)) +
           B.convert(Skipped, elementOf(V));
  SmallVector<Value> Operands(Op->getOperands());
  Operands.back() = Skipped + Operands.back();
  return B.cloneOn(Op, Operands, Mine);
}

Value Partition::buildLocal(OpResult V, int64_t Stride) {
  Operation *Op = V.getOwner();
  if (Value Made = buildSource(V, Stride))
    return Made;
  BatchLayout Natural = Batch.get(V);
  if (auto Loop = dyn_cast<LoopOp>(Op);
      Loop && Natural.Stride == Stride && runsLocally(Loop))
    return buildLoop(V);
  if (auto Custom = dyn_cast<CustomGradientOp>(Op);
      Custom && Natural.Stride == Stride)
    return buildLocalRule(Custom);
  if (isa<IncomingOp>(Op) && Natural.Stride == Stride) {
    SmallVector<Value> Operands;
    Shape Forms(llvm::map_range(
        Op->getOperands(), [&](Value Each) { return Batch.get(Each).Stride; }));
    return needAll(Op->getOperands(), Forms, Operands)
               ? B.cloneOn(Op, Operands, Operands.front().getType())
               : Value();
  }
  // Another axis of the samples is worth following only through views.
  bool Follows =
      Natural.Stride == Stride || !Natural.Varies || Op->hasTrait<Rearranges>();
  if (std::optional<Passage> Through =
          Follows ? followAxis(V, {Stride, Units}) : std::nullopt) {
    SmallVector<Value> Operands;
    if (!needAll(Op->getOperands(), Through->Operands, Operands))
      return {};
    SmallVector<Value> Mine =
        cloneResized(B, Op, *Through, LocalUnits, Operands);
    for (auto [Old, Apart, New] :
         llvm::zip(Op->getResults(), Through->Results, Mine))
      Built[{Old, Apart}] = New;
    return Mine[V.getResultNumber()];
  }
  Value All = need(V, Whole);
  return All ? take(All, Stride) : Value();
}

Value Partition::buildPartial(OpResult V) {
  Operation *Op = V.getOwner();
  if (std::optional<Passage> Through = findReduction(Op);
      Through && Through->Reduces == Reduction::Sum &&
      llvm::all_of(Op->getOperands(),
                   [&](Value Each) { return canBeLocal(Each); }))
    return buildReduction(Op, *Through);
  if (isLinear(Op)) {
    OperandRange Terms = getTerms(Op, Batch);
    Shape Forms(Op->getNumOperands(), Whole);
    std::fill_n(Forms.begin() + Terms.getBeginOperandIndex(), Terms.size(),
                Partial);
    SmallVector<Value> Operands;
    return needAll(Op->getOperands(), Forms, Operands)
               ? B.cloneOn(Op, Operands, V.getType())
               : Value();
  }
  // Each sample has an equal share of what all parts know.
  Value All = need(V, Whole);
  if (!All)
    return {};
  auto Samples = static_cast<double>(Units * Own.Unit);
  Expr Real = Own.Real ? B(Own.Real) : B.integer(Own.Rows, B.getI64Type());
  if (isa<FloatType>(elementOf(V)))
    return B(All) * B.convert(B.toF32(Real) / Samples, elementOf(V));
  auto UpTo = [&](Expr End) {
    return B.binary<FloorDivOp>(B.convert(All, B.getI64Type()) * End, Samples);
  };
  return B.convert(UpTo(Real + Own.First) - UpTo(B(Own.First)), elementOf(V));
}

Value Partition::get(Key Wanted) {
  if (!Divides)
    return Wanted.first;
  if (Value Known = need(Wanted.first, Wanted.second))
    return Known;
  // An unrolled model is deeper than a stack.
  while (!Pending.empty()) {
    auto [V, Form] = Pending.back();
    if (Built.contains({V, Form})) {
      Pending.pop_back();
      continue;
    }
    auto Result = cast<OpResult>(V);
    Operation *Op = Result.getOwner();
    Operation *&Tail = Tails.try_emplace(Op, Op).first->second;
    B.setInsertionPointAfter(Tail);
    B.setLoc(Op->getLoc());
    Value Made = Form == Whole     ? buildWhole(Result)
                 : Form == Partial ? buildPartial(Result)
                                   : buildLocal(Result, Form);
    Tail = &*std::prev(B.getInsertionPoint());
    if (Made)
      Built[{V, Form}] = Made;
  }
  return Built.at(Wanted);
}

Value Partition::reduceOwn(Operation *Op) {
  std::optional<Passage> Through = Divides ? findReduction(Op) : std::nullopt;
  if (!Through)
    return Op->getResult(0);
  for (auto [Operand, Form] : llvm::zip(Op->getOperands(), Through->Operands))
    get({Operand, Form});
  B.setInsertionPointAfter(Op);
  B.setLoc(Op->getLoc());
  return buildReduction(Op, *Through);
}

} // namespace ingot::step
