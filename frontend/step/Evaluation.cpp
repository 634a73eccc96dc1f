/// \file
/// The entries that score a batch.

#include "frontend/step/Entries.h"
#include "runtime/abi/Names.h"

#include <bit>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

/// Gives whether the samples affect one another.
static bool buildEntry(Assembly &Whole, EntryBuilder &B, int64_t Rows) {
  Elaborator E(Whole.Shared, *B.getBlock(), /*Training=*/false, Rows);
  E.runModel();
  BatchAxis &Batch = E.batchAxis();
  Value Real = B.binary<MinimumOp>(
      B.readScalar(Role::Control, abi::control::Rows, B.getI64Type()),
      static_cast<double>(Rows));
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
  Location Loc = Whole.locate(ast::Section::Kind::Model);
  int64_t Batch = Whole.Shared.Split.MicroBatch;
  EntryBuilder Full(Whole.Module, Loc, EntryKind::Evaluate, Batch);
  if (!buildEntry(Whole, Full, Batch))
    return;
  for (auto Rows = static_cast<int64_t>(std::bit_floor<uint64_t>(Batch - 1));
       Rows > 0; Rows /= 2) {
    EntryBuilder Smaller(Whole.Module, Loc, EntryKind::Evaluate, Rows);
    try {
      buildEntry(Whole, Smaller, Rows);
    } catch (const ModelError &) {
      Smaller.entry().erase();
    }
  }
}

} // namespace ingot::frontend
