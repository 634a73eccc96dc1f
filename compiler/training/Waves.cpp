#include "compiler/training/Waves.h"

#include "dialects/nn/Slices.h"

#include <map>

using namespace mlir;
using namespace ingot::nn;

void ingot::gatherWaves(EntryOp Step) {
  // Collectives have the odd ranks, and other work the even ones.
  DenseMap<Operation *, unsigned> Ranks;
  std::map<unsigned, SmallVector<Operation *>> ByRank;
  unsigned Floor = 0;
  for (Operation &Op : *Step.getBody()) {
    unsigned Rank = Floor;
    for (Value Input : getInputs(&Op))
      Rank = std::max(Rank, (Ranks.at(Input.getDefiningOp()) + 1) / 2 * 2);
    Floor = isa<GradOp>(Op) ? Rank : Floor;
    Ranks[&Op] = Rank + (isa<CollectiveOp>(Op) ? 1 : 0);
    ByRank[Ranks[&Op]].push_back(&Op);
  }
  for (const auto &[Rank, Ops] : ByRank)
    for (Operation *Op : Ops)
      Op->moveBefore(Step.getBody(), Step.getBody()->end());
}
