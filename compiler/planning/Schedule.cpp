/// \file
/// Finishes each write as soon as its operands allow.

#include "compiler/planning/Passes.h"
#include "dialects/nn/Ops.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SCHEDULEPASS
#include "compiler/planning/Passes.h.inc"

static void schedule(Block &Entry) {
  // The elementwise work that leads to writes and nowhere else.
  DenseSet<Operation *> Final;
  for (Operation &Op : llvm::reverse(Entry))
    if (isa<WriteOp>(Op) || (isa<Inlinable>(Op) &&
                             llvm::all_of(Op.getUsers(), [&](Operation *User) {
                               return Final.contains(User);
                             })))
      Final.insert(&Op);

  // Each op that stays takes along, after it, the final work that it completes.
  DenseMap<Operation *, std::pair<int64_t, int64_t>> Places;
  auto Ops = llvm::to_vector(llvm::make_pointer_range(Entry));
  for (auto [Number, Op] : llvm::enumerate(Ops)) {
    auto Own = static_cast<int64_t>(Number);
    bool Moves = Op->getNumResults() > 0 &&
                 (Final.contains(Op) || Op->getNumOperands() == 0);
    int64_t After = Moves ? -1 : Own;
    for (Value Operand : Op->getOperands())
      After = std::max(After, Places[Operand.getDefiningOp()].first);
    Places[Op] = {After, Own};
  }
  llvm::sort(Ops, [&](Operation *L, Operation *R) {
    return Places.at(L) < Places.at(R);
  });
  for (Operation *Op : Ops)
    Op->moveBefore(&Entry, Entry.end());
}

namespace {
struct Schedule : impl::SchedulePassBase<Schedule> {
  void runOnOperation() override {
    for (auto Entry : getOperation().getOps<EntryOp>())
      if (!Entry.getOps<TurnOp>().empty())
        schedule(*Entry.getBody());
  }
};
} // namespace

} // namespace ingot
