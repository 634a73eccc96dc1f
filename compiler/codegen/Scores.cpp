#include "compiler/codegen/Scores.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

Scorer::Scorer(Emitter &Elements, Operation *Op)
    : Rule(Scoring::of(Op)), Elements(Elements), C(Elements.code()),
      Heads(shapeOf(Op->getOperand(0))[2]),
      Queries(shapeOf(Op->getOperand(0))[1]),
      Keys(shapeOf(Op->getOperand(1))[1]) {}

Reg Scorer::isInBand(Reg Distance) const {
  if (!Rule.Causal)
    return C.constant(C.getBoolAttr(true));
  Reg IsPast = compare(Distance, Predicate::Ge, 0);
  return Rule.Window == 0 || Rule.Window >= Queries
             ? IsPast
             : IsPast & compare(Distance, Predicate::Lt, Rule.Window);
}

Reg Scorer::documentAt(const Index &Head, const Index &Time) const {
  Index Sample = Elements.indices().divide(Head, Heads).first;
  return Elements.emit(Rule.Document, Sample * Queries + Time);
}

Score Scorer::change(Reg Product, const Index &Head, const Index &Query,
                     const Index &Key) const {
  Index At = (Head * Queries + Query) * Keys + Key;
  Score Own{Product};
  auto Keep = [&](Reg Attends) {
    Own.Value = choose(Attends, Own.Value, -HUGE_VAL);
  };
  if (Rule.Softcap) {
    Reg Capped = C.make<math::TanhOp>(Product * (1 / *Rule.Softcap));
    Own = {Capped * *Rule.Softcap, C.real(1) - Capped * Capped};
  }
  if (Rule.Bias)
    Own.Value = Own.Value + Elements.emit(Rule.Bias, At);
  if (Rule.Softcap || Rule.Bias)
    Keep(compare(Product, Predicate::Ne, -HUGE_VAL));
  if (Rule.Mask)
    Keep(Elements.emit(Rule.Mask, At));
  if (Rule.Document)
    Keep(
        compare(documentAt(Head, Query), Predicate::Eq, documentAt(Head, Key)));
  if (Rule.Kept)
    Own.Kept = Elements.emit(Rule.Kept, At);
  return Own;
}

std::pair<Reg, Reg> Scorer::findBounds(std::pair<Reg, Reg> Places,
                                       const Team &Lanes,
                                       function_ref<Regs(Reg)> Find) const {
  Regs Found = C.loop(Places.first + Lanes.Member, Places.second, Lanes.Size,
                      {C.index(INT64_MAX), C.index(INT64_MIN)},
                      [&](Reg Place, const Regs &SoFar) {
                        Regs Own = Find(Place);
                        return Regs{minimum(SoFar[0], Own[0]),
                                    maximum(SoFar[1], Own[1])};
                      });
  Reg Least = Lanes.Combine(Reduction::Min, Found[0]);
  return {Least, Lanes.Combine(Reduction::Max, Found[1])};
}

std::pair<Reg, Reg> Scorer::findTiles(bool OwnsQueries, const Index &Head,
                                      Reg Block, int64_t OwnRows,
                                      int64_t TileRows,
                                      const Team &Lanes) const {
  int64_t Length = OwnsQueries ? Keys : Queries;
  if (!Rule.Causal && !Rule.Document)
    return {C.index(0), C.index(llvm::divideCeilSigned(Length, TileRows))};
  Reg Top = Block * OwnRows, Bottom = Top + OwnRows;
  Reg Begin = C.index(0), End = C.index(Length);
  if (Rule.Causal && OwnsQueries)
    End = minimum(Bottom, End);
  else if (Rule.Causal)
    Begin = Top;
  if (Rule.Window != 0 && OwnsQueries)
    Begin = maximum(Top - (Rule.Window - 1), 0);
  else if (Rule.Window != 0)
    End = minimum(Bottom + (Rule.Window - 1), End);

  // From the first to the last place whose document lies among the block's own.
  if (Rule.Document) {
    auto Read = [&](Reg Place) {
      return resize(
          documentAt(Head, Elements.indices().variable(Place, Length)),
          C.getI64Type());
    };
    auto [Least, Greatest] =
        findBounds({Top, minimum(Bottom, Length)}, Lanes,
                   [&](Reg Place) { return Regs(2, Read(Place)); });
    std::tie(Begin, End) = findBounds({Begin, End}, Lanes, [&](Reg Place) {
      Reg Own = Read(Place);
      Reg Meets = compare(Own, Predicate::Ge, Least) &
                  compare(Own, Predicate::Le, Greatest);
      return Regs{choose(Meets, Place, Length), choose(Meets, Place + 1, 0)};
    });
  }
  return {minimum(Begin, End - 1) / TileRows,
          (End + (TileRows - 1)) / TileRows};
}

} // namespace ingot
