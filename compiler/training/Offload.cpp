/// \file
/// Marks the globals that live in the host's memory.

#include "compiler/support/Remarks.h"
#include "compiler/training/Passes.h"
#include "dialects/exec/Ops.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_OFFLOADPASS
#include "compiler/training/Passes.h.inc"

static constexpr Remarks Remark("offload");

namespace {
struct OffloadPass : impl::OffloadPassBase<OffloadPass> {
  using Base::Base;

  void runOnOperation() override {
    auto Settings = exec::SettingsOp::of(getOperation());
    if (!Settings || Settings.getOffload() < Offload::Optimizer)
      return markAllAnalysesPreserved();
    if (!HasCard) {
      Settings.setOffload(Offload::None);
      return Remark.declined(
          Settings.getLoc(),
          "nothing moves, since a CPU computes in the host's memory");
    }
    bool MovesAll = Settings.getOffload() == Offload::Parameters;
    for (auto Global : getOperation().getOps<GlobalOp>())
      Global.setOffloaded(isLarge(Global.getType()) &&
                          (Global.getRole() == Role::Optimizer ||
                           Global.getRole() == Role::Average ||
                           (MovesAll && Global.isParameter())));
    Remark.decided(Settings.getLoc(),
                   "{0} in the host's memory, and the update runs on the card, "
                   "a tensor at a time",
                   MovesAll
                       ? "weights, gradients and the optimizer's state live"
                       : "the optimizer's state and any master weights live");
  }
};
} // namespace

} // namespace ingot
