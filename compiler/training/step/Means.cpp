#include "compiler/training/step/Means.h"

#include "dialects/exec/Ops.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {

Tally tally(nn::Builder &B, const Term &Line) {
  B.setLoc(Line.Loc);
  Type I64 = B.getI64Type();
  Value Values = Line.Values, Mask = Line.Mask;
  if (Line.Weights) {
    auto SumKept = [&](Value Each) {
      return B.reduceAll(Reduction::Sum,
                         Mask ? B.select(Mask, Each, 0.0) : Each);
    };
    return {SumKept(Values), SumKept(Line.Weights)};
  }
  if (!Mask)
    return {B.reduceAll(Reduction::Sum, Values),
            B.integer(countOf(Values), I64)};
  Value Sum = B.reduceAll(Reduction::Sum, B.select(Mask, Values, 0.0));
  Expr Ones = B.convert(Mask, getIndexTypeFor(countOf(Mask), B.getContext()));
  return {Sum, B.convert(B.reduceAll(Reduction::Sum, Ones), I64) *
                   B.integer(countOf(Values) / countOf(Mask), I64)};
}

Means::Mean &Means::find(const std::string &Stem, const Term &Line) {
  return Known.try_emplace(Stem, Mean{Line.Name, Line.Loc}).first->second;
}

void Means::report(EntryBuilder &B, ArrayRef<Term> Terms,
                   ArrayRef<Tally> Tallies) {
  Entries.push_back(B.entry());
  unsigned Losses = 0;
  for (auto [Line, Totals] : llvm::zip_equal(Terms, Tallies)) {
    std::string Stem = Line.Name.empty() ? "loss." + std::to_string(Losses++)
                                         : "metric." + Line.Name;
    Mean &Own = find(Stem, Line);
    if (!Totals.Sum)
      continue;
    Own.Tallies[B.entry()] = Totals;
    if (Line.Weights)
      Own.IsWeighted = true;
  }
}

void Means::report(EntryBuilder &B, const Term &Line, const Formula &Host,
                   ArrayRef<Value> Values, int64_t MostRows) {
  std::string Stem = "metric." + Line.Name;
  Mean &Own = find(Stem, Line);
  bool Trains = B.entry().getKind() == EntryKind::Train;
  B.setLoc(Line.Loc);
  SmallVector<Attribute> Nodes;
  for (const Formula::Node &Each : Host.Nodes) {
    StringAttr Report;
    if (Each.Taken) {
      Value Next = Values.consume_front();
      Next = B.convert(Next, getSumType(elementOf(Next)));
      if (Each.Kind == "each")
        Next = B.pad(Next, 0, 0, MostRows - shapeOf(Next).front());
      Report = B.getStringAttr(
          llvm::formatv("{0}.{1}{2}", Stem, Trains ? "t" : "v", Nodes.size()));
      Own.Taken[Report.str()] = typeOf(Next);
      B.report(Report, Next);
    }
    Nodes.push_back(B.getAttr<exec::NodeAttr>(
        B.getStringAttr(Each.Kind), B.getDenseI32ArrayAttr(Each.Operands),
        B.getDenseF64ArrayAttr(Each.Numbers), Report));
  }
  if (ArrayAttr &Kept = Trains ? Own.Training : Own.Validation; !Kept)
    Kept = B.getArrayAttr(Nodes);
}

void Means::declare(OpBuilder &B) const {
  for (const auto &[Stem, Each] : Known) {
    exec::MeanOp::create(B, Each.Loc, Each.Name, Stem + ".sum", Stem + ".count",
                         Each.Training, Each.Validation);
    for (const auto &[Name, Tensor] : Each.Taken)
      declareGlobal(B, Each.Loc, Role::Report, Name, Tensor);
    declareGlobal(B, Each.Loc, Role::Report, Stem + ".sum",
                  RankedTensorType::get({}, B.getF32Type()));
    Type Count = Each.IsWeighted ? Type(B.getF32Type()) : B.getI64Type();
    declareGlobal(B, Each.Loc, Role::Report, Stem + ".count",
                  RankedTensorType::get({}, Count));
    for (EntryOp Entry : Entries) {
      EntryBuilder End(Entry);
      End.setLoc(Each.Loc);
      Tally Totals = Each.Tallies.lookup(Entry);
      End.report(Stem + ".sum",
                 Totals.Sum ? Totals.Sum : End.constant(0, B.getF32Type()));
      End.report(Stem + ".count", Totals.Sum ? End.convert(Totals.Count, Count)
                                             : End.integer(0, Count));
    }
  }
}

} // namespace ingot::step
