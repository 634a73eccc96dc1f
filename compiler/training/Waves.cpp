#include "compiler/training/Waves.h"

#include "dialects/nn/Slices.h"

#include <map>

using namespace mlir;
using namespace ingot::nn;

/// Such a gather shares no bucket, and its result is large. So it follows the
/// step's guard, and stays among its users, which can then store one tensor's
/// update before they start on the next.
static bool gathersForOps(Operation &Op) {
  auto Each = dyn_cast<CollectiveOp>(Op);
  return Each && Each.getKind() == Collective::AllGather &&
         llvm::none_of(Op.getUsers(), llvm::IsaPred<WriteOp>);
}

void ingot::gatherWaves(EntryOp Step) {
  // Collectives have the odd ranks, and other work the even ones.
  DenseMap<Operation *, unsigned> Ranks;
  std::map<unsigned, SmallVector<Operation *>> ByRank;
  unsigned Floor = 0, Late = 0;
  for (Operation &Op : *Step.getBody()) {
    unsigned Rank = Floor;
    for (Value Input : getInputs(&Op))
      Rank = std::max(Rank, (Ranks.at(Input.getDefiningOp()) + 1) / 2 * 2);
    Floor = isa<GradOp>(Op) ? Rank : Floor;
    if (gathersForOps(Op) && Late == 0)
      Late = (ByRank.rbegin()->first + 1) / 2 * 2 + 2;
    if (gathersForOps(Op))
      Rank = std::max(Rank, Late);
    else if (isa<CollectiveOp>(Op))
      ++Rank;
    Ranks[&Op] = Rank;
    ByRank[Rank].push_back(&Op);
  }
  for (const auto &[Rank, Ops] : ByRank)
    for (Operation *Op : Ops)
      Op->moveBefore(Step.getBody(), Step.getBody()->end());
}
