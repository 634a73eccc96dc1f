/// \file
/// Separates the weights that predict from those that train.

#include "compiler/support/Remarks.h"
#include "compiler/training/Passes.h"
#include "dialects/exec/Ops.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SERVEPASS
#include "compiler/training/Passes.h.inc"

static constexpr Remarks Remark("serve");

static void serve(ModuleOp Module) {
  OpBuilder B(*Module.getOps<EntryOp>().begin());
  DenseMap<StringRef, StringRef> Served;
  for (GlobalOp Weight : llvm::to_vector(Module.getOps<GlobalOp>()))
    if (Weight.isParameter() || Weight.getRole() == Role::State)
      Served[Weight.getSymName()] =
          GlobalOp::create(
              B, Weight.getLoc(),
              GlobalOp::getSymbolFor(Role::Served, Weight.getSymName()),
              Role::Served, Weight.getType())
              .getSymName();
  auto Redirect = [&](auto Access) {
    Access.setGlobal(Served.lookup_or(Access.getGlobal(), Access.getGlobal()));
  };
  B.setInsertionPointToEnd(Module.getBody());
  for (EntryOp Entry : llvm::to_vector(Module.getOps<EntryOp>())) {
    if (Entry.getKind() == EntryKind::Predict)
      Entry.walk([&](ReadOp Read) { Redirect(Read); });
    if (Entry.getKind() != EntryKind::Initialize)
      continue;
    auto Copy = cast<EntryOp>(B.clone(*Entry));
    Copy.setKind(EntryKind::Serve);
    llvm::for_each(Copy.getOps<WriteOp>(), Redirect);
  }
}

namespace {
struct Serve : impl::ServePassBase<Serve> {
  void runOnOperation() override {
    auto Settings = exec::SettingsOp::of(getOperation());
    if (!Settings || getOperation().getOps<exec::OutputOp>().empty())
      return markAllAnalysesPreserved();
    bool HasMasters = Settings.getOffload() == Offload::Optimizer &&
                      getHalfType(Settings.getPrecision(), &getContext());
    if (!HasMasters && !Settings.shards(Sharding::Full))
      return markAllAnalysesPreserved();
    serve(getOperation());
    Remark.decided(Settings.getLoc(),
                   "`predict` and `generate` run in one process, which holds "
                   "all the weights on its device");
  }
};
} // namespace

} // namespace ingot
