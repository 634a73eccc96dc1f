/// \file
/// A plugin of ingot-opt, whose pass replaces tanh(x) by x / (1 + |x|).

#include "compiler/support/Remarks.h"
#include "dialects/nn/Builder.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace ingot;

static constexpr Remarks Remark("softsign");

namespace {
struct Softsign : mlir::PassWrapper<Softsign, mlir::OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Softsign)

  llvm::StringRef getArgument() const override { return "softsign"; }

  void runOnOperation() override {
    getOperation()->walk([](nn::TanhOp Tanh) {
      nn::Builder B(Tanh.getLoc(), Tanh.getOperation());
      nn::Expr X = B(Tanh.getOperand());
      Tanh.getResult().replaceAllUsesWith(X / (nn::apply<nn::AbsOp>(X) + 1));
      Remark.passed(Tanh.getLoc(), "tanh became softsign");
      Tanh.erase();
    });
  }
};
} // namespace

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "softsign", "1",
          [] { mlir::PassRegistration<Softsign>(); }};
}
