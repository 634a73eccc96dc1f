#include "compiler/training/step/Checks.h"

#include "compiler/training/step/Means.h"
#include "dialects/exec/Ops.h"
#include "runtime/abi/Names.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {
namespace {

/// Bit K is the values of term K. The last is all else that must be right.
using Dependents = llvm::SmallBitVector;

struct Needed {
  const IndexUse *Use;
  Dependents By;
};

} // namespace

static DenseMap<Operation *, Dependents> findDependents(Block &Graph,
                                                        const Findings &Found,
                                                        ArrayRef<Term> Terms,
                                                        bool Training) {
  DenseMap<Operation *, Dependents> Of;
  size_t Other = Terms.size();
  auto Mark = [&](Value V, size_t Bit) {
    Of.try_emplace(V.getDefiningOp(), Other + 1).first->second.set(Bit);
  };
  for (auto [K, Line] : llvm::enumerate(Terms)) {
    Mark(Line.Values, K);
    if (Line.Mask)
      Mark(Line.Mask, Other);
  }
  if (Training)
    for (const Slot &Each : Found.Slots)
      Mark(Each.Current, Other);
  for (Operation &Op : llvm::reverse(Graph))
    if (Dependents Bits = Of.lookup(&Op); Bits.any())
      for (Value Operand : Op.getOperands())
        Of[Operand.getDefiningOp()] |= Bits;
  return Of;
}

/// The uses whose results matter, with equal ones merged.
static std::vector<Needed> findNeeded(Block &Graph, const Findings &Found,
                                      ArrayRef<Term> Terms, bool Training) {
  if (Found.IndexUses.empty())
    return {};
  auto Of = findDependents(Graph, Found, Terms, Training);
  llvm::MapVector<std::pair<Value, int64_t>, Needed> Distinct;
  for (const IndexUse &Use : Found.IndexUses)
    if (Dependents By = Of.lookup(Use.Result.getDefiningOp()); By.any())
      Distinct.try_emplace({Use.Indices, Use.Limit}, Needed{&Use, By})
          .first->second.By |= By;
  if (Distinct.size() > limits::Checks)
    fail(Distinct.back().second.Use->Where,
         "a model may have at most {0} index checks", limits::Checks);
  auto All = llvm::make_second_range(Distinct);
  return {All.begin(), All.end()};
}

/// True where some dependent term counts the index, or null for everywhere.
static Value findCounted(nn::Builder &B, BatchAxis &Batch, ArrayRef<Term> Terms,
                         const Needed &Check) {
  Value Indices = Check.Use->Indices;
  llvm::SetVector<Value> Masks;
  for (unsigned K : Check.By.set_bits()) {
    if (K == Terms.size() || !Terms[K].Mask ||
        !broadcastsTo(shapeOf(Terms[K].Mask), shapeOf(Indices)))
      return {};
    Masks.insert(Terms[K].Mask);
  }
  Value Any;
  for (Value Mask : Masks) {
    Value Spread = B.broadcast(Mask, shapeOf(Indices));
    // Shapes can agree by chance, with the samples along different axes.
    if (int64_t Stride = Batch.get(Spread).Stride;
        Stride != 0 && Stride != Batch.get(Indices).Stride)
      return {};
    Any = Any ? B.binary<OrOp>(Any, Spread) : Spread;
  }
  return Any;
}

StringRef findSourceInput(Value Indices) {
  Operation *Op = Indices.getDefiningOp();
  while (isa<ReshapeOp, BroadcastOp, TransposeOp, SliceOp, GatherOp, CastOp,
             DetachOp, BarrierOp>(Op))
    Op = Op->getOperand(0).getDefiningOp();
  auto Read = dyn_cast<ReadOp>(Op);
  return Read && getPrefixedRole(Read) == Role::Input ? getTensorName(Read)
                                                      : "";
}

Fault Checks::search(nn::Builder &B, BatchAxis &Batch, const IndexUse &Use,
                     Value Counted, Value FirstSample) {
  Value Indices = Use.Indices;
  int64_t Count = countOf(Indices), PerRow = 0;
  Value IsBad = B.binary<OrOp>(
      B.compare(Predicate::Lt, Indices, 0.0),
      B.compare(Predicate::Gt, Indices, static_cast<double>(Use.Limit - 1)));
  if (Counted)
    IsBad = B.binary<AndOp>(IsBad, Counted);
  // The runtime finds the sample by division, so rows must come first.
  if (Batch.get(Indices).Stride != 0) {
    Shape View = Batch.getView(Indices);
    PerRow = Count / Batch.rows();
    if (View[0] > 1) {
      Indices = B.transpose(B.reshape(Indices, View), {1, 0, 2});
      IsBad = B.transpose(B.reshape(IsBad, View), {1, 0, 2});
    }
  }
  Type Place = getIndexTypeFor(Count, B.getContext());
  Expr End = B.integer(Count, Place);
  Expr First = B.reduceAll(Reduction::Min, B.select(B.reshape(IsBad, Count),
                                                    B.iota(Count, Place), End));
  Expr Index = B.make<GatherOp>(B.reshape(Indices, Count), First);

  Description Key(Use.What, findSourceInput(Use.Indices), Use.Limit, PerRow,
                  Use.Where.str());
  auto *Entry = Known.try_emplace(std::move(Key), B.getLoc()).first;
  Expr Code =
      B.integer(abi::FirstCheckFault + (Entry - Known.begin()), B.getI32Type());
  Type I64 = B.getI64Type();
  Expr Position = B.convert(First, I64);
  if (FirstSample)
    Position = Position + B(FirstSample) * B.integer(PerRow, I64);
  return {B.select(B.compare(Predicate::Lt, First, End), Code,
                   double{abi::NoFault}),
          Position, B.convert(Index, I64)};
}

Fault chooseFirst(nn::Builder &B, Fault First, Fault Second) {
  if (!First.Code || !Second.Code)
    return First.Code ? First : Second;
  Expr Failed = B.compare(Predicate::Ne, First.Code, double{abi::NoFault});
  return {B.select(Failed, First.Code, Second.Code),
          B.select(Failed, First.Position, Second.Position),
          B.select(Failed, First.Index, Second.Index)};
}

Fault Checks::findFault(nn::Builder &B, Elaboration &E, Value Rows,
                        ArrayRef<Term> Terms) {
  BatchAxis &Batch = E.batchAxis();
  Value FirstSample;
  if (!Rows && Batch.rows() < Source.tuning().Split.batch())
    FirstSample = E.getFirstSample();
  Fault First;
  for (const Needed &Check :
       findNeeded(*B.getBlock(), E.findings(), Terms, /*Training=*/!Rows)) {
    B.setLoc(Source.locate(Check.Use->Where));
    Value Counted = findCounted(B, Batch, Terms, Check);
    if (Rows && Batch.get(Check.Use->Indices).Stride != 0) {
      Value Real = maskRows(B, Batch, Check.Use->Indices, Rows);
      Counted = Counted ? B.binary<AndOp>(Counted, Real) : Real;
    }
    First = chooseFirst(B, First,
                        search(B, Batch, *Check.Use, Counted, FirstSample));
  }
  return First;
}

void Checks::declare(OpBuilder &B) const {
  for (const auto &[Key, Loc] : Known)
    exec::CheckOp::create(B, Loc, std::get<0>(Key), std::get<1>(Key),
                          std::get<2>(Key), std::get<3>(Key), StringAttr());
}

Fault readFault(EntryBuilder &B) {
  Type I64 = B.getI64Type();
  return {B.readScalar(Role::Report, abi::report::Fault, B.getI32Type()),
          B.readScalar(Role::Report, abi::report::FaultPosition, I64),
          B.readScalar(Role::Report, abi::report::FaultValue, I64)};
}

void reportFault(EntryBuilder &B, Fault Kept) {
  B.report(abi::report::Fault, Kept.Code);
  B.report(abi::report::FaultPosition, Kept.Position);
  B.report(abi::report::FaultValue, Kept.Index);
}

} // namespace ingot::step
