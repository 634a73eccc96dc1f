#include "compiler/training/step/Checks.h"

#include "dialects/exec/Ops.h"
#include "dialects/nn/Loops.h"
#include "runtime/abi/Names.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {

SmallVector<Suspect> findSuspects(nn::Builder &B, const Model &Source,
                                  const Elaboration &Run,
                                  const Reach &Counted) {
  llvm::MapVector<std::pair<Value, int64_t>, Suspect> Distinct;
  for (IndexUse Use : Run.findings().IndexUses) {
    Reach::Extent Within = Counted.findInTurns(Use.Indices);
    if (Within.empty())
      continue;
    B.setLoc(Source.locate(Use.Where));
    Value Matters = Reach::build(B, Within, Use.Indices);
    if (auto Copy = Use.Indices.getDefiningOp<DetachOp>())
      Use.Indices = Copy.getInput();
    auto [Known, IsNew] = Distinct.try_emplace({Use.Indices, Use.Limit},
                                               Suspect{Use, {}, Matters});
    if (Distinct.size() > limits::Checks)
      fail(Use.Where, "a model may have at most {0} index checks",
           limits::Checks);
    Suspect &Own = Known->second;
    if (IsNew)
      Own.IsBad = B.binary<OrOp>(B.compare(Predicate::Lt, Use.Indices, 0.0),
                                 B.compare(Predicate::Gt, Use.Indices,
                                           static_cast<double>(Use.Limit - 1)));
    else
      Own.Matters = Own.Matters && Matters
                        ? B.binary<OrOp>(Own.Matters, Matters)
                        : Value();
  }
  return llvm::to_vector(llvm::make_second_range(Distinct));
}

StringRef findSourceInput(Value Indices) {
  // Of a loop's indices there is a copy for all turns.
  while (auto Loop = (Indices = skipCopies(Indices)).getDefiningOp<LoopOp>()) {
    WriteOp Write = getWrites(Loop)[cast<OpResult>(Indices).getResultNumber()];
    auto Read = skipCopies(Write.getValue()).getDefiningOp<ReadOp>();
    if (!Read)
      return "";
    Indices = getOperandFor(Read).get();
  }
  // As where padding is cleared.
  if (auto Choice = Indices.getDefiningOp<SelectOp>();
      Choice && getConstant(Choice.getOnFalse()) == 0.0)
    return findSourceInput(Choice.getOnTrue());
  auto Read = Indices.getDefiningOp<ReadOp>();
  return Read && getPrefixedRole(Read) == Role::Input ? getTensorName(Read)
                                                      : "";
}

Fault Checks::search(nn::Builder &B, const IndexUse &Use, Value Indices,
                     Value IsBad, FlatAxis Along, Value FirstSample) {
  int64_t Count = countOf(Indices), PerRow = 0;
  // The runtime finds the sample by division, so rows must come first.
  if (Along.Stride != 0) {
    PerRow = Count / Along.Size;
    Indices = putRowsFirst(B, Indices, Along);
    IsBad = putRowsFirst(B, IsBad, Along);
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

Checks::Faults Checks::search(nn::Builder &B, Partition &Parts,
                              BatchAxis &Samples, ArrayRef<Suspect> Suspects,
                              Value FirstSample) {
  Faults First;
  for (const Suspect &Each : Suspects) {
    Value Indices = Each.Use.Indices, Matters = Each.Matters;
    B.setLoc(Each.IsBad.getLoc());
    FlatAxis Along = Samples.axisOf(Indices);
    // No part can wait for the masks of all the others.
    if (Matters && !Parts.rows().get(Indices).findMixer() &&
        Parts.rows().get(Matters).findMixer())
      Matters = {};
    bool IsOwn = Along.Stride != 0 && Parts.canBeLocal(Indices);
    auto Get = [&](Value V) {
      return IsOwn ? Parts.local(V, Along.Stride) : Parts.whole(V);
    };
    Value IsBad = Get(Each.IsBad);
    if (Matters)
      IsBad = B.binary<AndOp>(IsBad, Get(Matters));
    Indices = Get(Indices);
    if (IsOwn && Parts.divides())
      Along.Size = Parts.part().Rows;
    if (Value Real = Parts.part().Real; IsOwn && Real)
      IsBad = B.binary<AndOp>(IsBad, maskRows(B, IsBad, Along, Real));
    Fault &Kept = IsOwn || !Parts.divides() ? First.Own : First.Shared;
    Kept = chooseFirst(B, Kept,
                       search(B, Each.Use, Indices, IsBad, Along,
                              IsOwn ? FirstSample : Value()));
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

void keepFirstFault(EntryBuilder &B, Fault Found) {
  if (Found.Code)
    reportFault(B, chooseFirst(B, readFault(B), Found));
}

} // namespace ingot::step
