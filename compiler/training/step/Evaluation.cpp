/// \file
/// The entries that score a batch.

#include "compiler/training/step/Entries.h"
#include "runtime/abi/Names.h"

#include <bit>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {

Value readRealRows(EntryBuilder &B, int64_t Rows) {
  return B.binary<MinimumOp>(
      B.readScalar(Role::Control, abi::control::Rows, B.getI64Type()),
      static_cast<double>(Rows));
}

SmallVector<int64_t> getSmallerRows(int64_t Rows) {
  SmallVector<int64_t> Smaller;
  for (uint64_t Each = std::bit_floor<uint64_t>(Rows - 1); Each > 0; Each /= 2)
    Smaller.push_back(static_cast<int64_t>(Each));
  return Smaller;
}

/// Gives whether the samples affect one another.
static bool buildEntry(Assembly &Whole, EntryBuilder &B, Elaboration &E) {
  for (ReadOp Read : B.entry().getOps<ReadOp>())
    if (Whole.Averaged.contains(Read.getGlobal().str()))
      Read.setGlobal(GlobalOp::getSymbolFor(Role::Average, Read.getGlobal()));
  BatchAxis &Batch = E.batchAxis();
  Value Real = readRealRows(B, Batch.rows());
  Fault Found = Whole.AllChecks.findFault(B, E, Real);

  bool Mixes = false;
  SmallVector<Tally> Tallies;
  for (const Term &Line : E.findings().Terms) {
    B.setLoc(Line.Loc);
    Tallies.push_back(tallyRows(B, Batch, Line, Real));
    Mixes |= Batch.get(Line.Values).Mixer ||
             (Line.Mask && Batch.get(Line.Mask).Mixer);
  }
  Whole.AllMeans.report(B, E.findings().Terms, Tallies);
  if (Found.Code)
    reportFault(B, chooseFirst(B, readFault(B), Found));
  return Mixes;
}

void buildEvaluation(Assembly &Whole) {
  Location Loc = Whole.modelLoc();
  int64_t Batch = Whole.Chosen.Split.MicroBatch;
  EntryBuilder Full(Whole.Module, Loc, EntryKind::Evaluate, Batch);
  auto OfFull = Whole.Source.run(*Full.getBlock(), /*Training=*/false, Batch);
  bool Mixes = buildEntry(Whole, Full, *OfFull);
  for (int64_t Rows : Mixes ? getSmallerRows(Batch) : SmallVector<int64_t>()) {
    EntryBuilder Smaller(Whole.Module, Loc, EntryKind::Evaluate, Rows);
    try {
      buildEntry(
          Whole, Smaller,
          *Whole.Source.run(*Smaller.getBlock(), /*Training=*/false, Rows));
    } catch (const ModelError &) {
      Smaller.entry().erase();
    }
  }
  buildPrediction(Whole, *OfFull);
}

} // namespace ingot::step
