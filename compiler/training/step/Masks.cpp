#include "compiler/training/step/Masks.h"

#include "dialects/nn/Slices.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {

void clearExcluded(Block &Graph, const Reach &Counted) {
  DenseSet<Value> Unbounded = findUnbounded(Graph);
  SmallVector<std::pair<OpOperand *, Reach::Extent>> Found;
  for (Operation &Op : Graph)
    for (OpOperand &Use : Op.getOpOperands()) {
      if (!contracts(&Op) || !Unbounded.contains(Use.get()))
        continue;
      Reach::Extent Within = Counted.find(Use);
      auto IsUnknown = [&](const Reach::Test &Each) {
        return !Each.IsGiven ||
               llvm::is_contained(findBackwardSlice(Each.Mask), &Op);
      };
      for (Reach::Clause &Tests : Within)
        llvm::erase_if(Tests, IsUnknown);
      if (Reach::isPartial(Within))
        Found.emplace_back(&Use, Within);
    }

  // A mask follows from inputs alone, but may have been written later.
  for (auto &[Use, Within] : Found) {
    Operation *User = Use->getOwner();
    nn::Builder B(User->getLoc(), User);
    auto Fetch = [&](Value Mask) {
      for (Operation *Op : inBlockOrder(findBackwardSlice(Mask, [&](Value V) {
             return !V.getDefiningOp()->isBeforeInBlock(User);
           })))
        Op->moveBefore(User);
      return Mask;
    };
    Use->set(
        B.select(Reach::build(B, Within, Use->get(), Fetch), Use->get(), 0.0));
  }
}

} // namespace ingot::step
