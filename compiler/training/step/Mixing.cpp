#include "compiler/training/step/Mixing.h"

#include "compiler/analysis/Reach.h"

#include <numeric>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {

std::optional<Obstacle> findObstacle(const Model &Source, Elaboration &Run,
                                     ValueRange Roots, int64_t Unit) {
  BatchAxis Batch = Run.batchAxis().regroup(Unit);
  DenseSet<Value> Weights;
  for (const Slot &Each : Run.findings().Slots)
    if (Each.Tensor->Role != Role::State)
      Weights.insert(Each.Old);
  auto IsWeight = [&](Value V) { return Weights.contains(V); };
  for (Operation *Op : inBlockOrder(findBackwardSlice(Roots))) {
    BatchLayout Own = Batch.get(Op->getResult(0));
    if (llvm::none_of(Op->getOperands(), IsWeight))
      continue;
    if (!Own.Varies)
      Weights.insert_range(Op->getResults());
    if (!contracts(Op) || !Own.findMixer() ||
        llvm::none_of(Op->getOperands(),
                      [&](Value V) { return Batch.get(V).Stride != 0; }))
      continue;
    Span Where = Source.findSpan(Own.Mixer->getLoc());
    return Obstacle{Own.Mixer->getLoc(), Op->getLoc(),
                    llvm::any_of(Run.findings().Norms, [&](Span Norm) {
                      return Norm.File == Where.File &&
                             Norm.Caret == Where.Caret;
                    })};
  }
  return std::nullopt;
}

void refuseSplit(const Model &Source, const Obstacle &Found) {
  const Tuning &Chosen = Source.tuning();
  const BatchSplit &Split = Chosen.Split;
  int64_t Unit = std::gcd(Split.Rows, Split.MicroBatch);
  std::string Advice =
      !Found.Norms
          ? "leave 'micro_batch' out, and save memory with 'recompute' or "
            "'replicas'"
      : Source.normGroup()
          ? llvm::formatv("'micro_batch', and the {0} samples of a replica, "
                          "must be multiples of 'norm_group', which is {1}",
                          Split.Rows, *Source.normGroup())
                .str()
          : llvm::formatv(
                "set 'norm_group = {0}' to take batch statistics over "
                "each {0} samples, whatever the split; that changes "
                "what is learned",
                Unit)
                .str();
  failWithNotes(
      {Source.findSpan(Found.Mixer),
       llvm::formatv("this needs all {0} samples at once, so the batch cannot "
                     "run in parts of {1}; {2}",
                     Source.normGroup() && Found.Norms ? *Source.normGroup()
                                                       : Split.batch(),
                     Split.MicroBatch, Advice)},
      {{Source.findSpan(Found.Layer), "this layer waits for it"}});
}

} // namespace ingot::step
