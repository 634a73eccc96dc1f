#include "compiler/training/step/Means.h"

#include "dialects/exec/Ops.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {

Value sumKept(nn::Builder &B, Value Values, Value Mask) {
  return B.reduceAll(Reduction::Sum,
                     Mask ? B.select(Mask, Values, 0.0) : Values);
}

Value countKept(nn::Builder &B, ArrayRef<int64_t> Sizes, Value Mask) {
  Type I64 = B.getI64Type();
  if (!Mask)
    return B.integer(countOf(Sizes), I64);
  Expr Ones = B.convert(Mask, getIndexTypeFor(countOf(Mask), B.getContext()));
  return B.convert(B.reduceAll(Reduction::Sum, Ones), I64) *
         B.integer(countOf(Sizes) / countOf(Mask), I64);
}

Value maskRows(nn::Builder &B, BatchAxis &Batch, Value Like, Value Rows) {
  Type I32 = B.getI32Type();
  Expr IsReal = B.compare(Predicate::Lt, B.iota({Batch.rows(), 1}, I32),
                          B.convert(Rows, I32));
  return B.reshape(B.broadcast(IsReal, Batch.getView(Like)), shapeOf(Like));
}

Tally tallyRows(nn::Builder &B, BatchAxis &Batch, const Term &Line,
                Value Rows) {
  ArrayRef<int64_t> Sizes = shapeOf(Line.Values);
  Value Mask = Line.Mask ? B.broadcast(Line.Mask, Sizes) : Value();
  Value Like = Mask && Batch.get(Line.Values).Stride == 0 ? Mask : Line.Values;
  if (Batch.get(Like).Stride == 0)
    return {B.toF32(Rows) * sumKept(B, Line.Values, Mask),
            B(Rows) * countKept(B, Sizes, Mask)};
  Value Real = maskRows(B, Batch, Like, Rows);
  if (!Mask)
    return {sumKept(B, Line.Values, Real),
            B(Rows) * B.integer(countOf(Sizes) / Batch.rows(), B.getI64Type())};
  Mask = B.binary<AndOp>(Mask, Real);
  return {sumKept(B, Line.Values, Mask), countKept(B, Sizes, Mask)};
}

static void reportTally(EntryBuilder &B, const std::string &Stem,
                        Tally Totals) {
  B.report(Stem + ".sum", Totals.Sum);
  B.report(Stem + ".count", Totals.Count);
}

void Means::report(EntryBuilder &B, ArrayRef<Term> Terms,
                   ArrayRef<Tally> Tallies) {
  Entries.push_back(B.entry());
  unsigned Losses = 0;
  for (auto [Line, Totals] : llvm::zip_equal(Terms, Tallies)) {
    std::string Stem = Line.Name.empty() ? "loss." + std::to_string(Losses++)
                                         : "metric." + Line.Name;
    Known.try_emplace(Stem, Mean{Line.Name, Line.Loc, {}})
        .first->second.ReportedBy.push_back(B.entry());
    B.setLoc(Line.Loc);
    reportTally(B, Stem, Totals);
  }
  B.setLoc(B.entry().getLoc());
}

void Means::declare(OpBuilder &B) const {
  for (const auto &[Stem, Each] : Known) {
    exec::MeanOp::create(B, Each.Loc, Each.Name, Stem + ".sum",
                         Stem + ".count");
    declareGlobal(B, Each.Loc, Role::Report, Stem + ".sum",
                  RankedTensorType::get({}, B.getF32Type()));
    declareGlobal(B, Each.Loc, Role::Report, Stem + ".count",
                  RankedTensorType::get({}, B.getI64Type()));
    for (EntryOp Entry : Entries) {
      if (llvm::is_contained(Each.ReportedBy, Entry))
        continue;
      EntryBuilder Lacking(Entry);
      reportTally(Lacking, Stem,
                  {Lacking.constant(0, B.getF32Type()),
                   Lacking.integer(0, B.getI64Type())});
    }
  }
}

} // namespace ingot::step
