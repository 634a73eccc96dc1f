#include "compiler/driver/Explain.h"

#include "compiler/driver/Budget.h"
#include "compiler/driver/Commands.h"
#include "compiler/driver/Target.h"
#include "compiler/explain/Explanation.h"

using namespace mlir;

namespace ingot {

llvm::Error explain(ModuleOp Module, const CompileOptions &Options,
                    const std::optional<Decision> &Budget,
                    const ExplainOptions &Form, raw_ostream &Out) {
  auto Settings = exec::SettingsOp::of(Module);
  exec::RecipeOp Recipe = *Module.getOps<exec::RecipeOp>().begin();
  nn::Recompute Recompute = Settings.getRecompute();
  Explanation Facts{.Model = Module.getName().value_or("model").str(),
                    .TargetName = spellTarget(Options),
                    .Target = describeMachine(Options),
                    .Chosen = {static_cast<int64_t>(Settings.getMicroBatch()),
                               Recompute == nn::Recompute::Auto
                                   ? nn::Recompute::None
                                   : Recompute,
                               Settings.getRecomputed().convertToDouble()},
                    .Precision = Settings.getPrecision(),
                    .Budget = Settings.getMemory(),
                    .Batch = Recipe.getBatchAttr().getInt(),
                    .Replicas = static_cast<int64_t>(Settings.getReplicas()),
                    .Shard = Settings.getShard(),
                    .LinkSpeed = Form.LinkSpeed,
                    .Layers = findLayers(Module)};

  DecisionLog Log(Module);
  bool Marked = false;
  if (failed(planMemory(Module, Options, [&](StringRef Pass) {
        Log.finish(Pass);
        if (Pass == "autodiff")
          Facts.Least = findLeastWork(Module);
        if (Pass == "order-writes")
          markOrigins(Module);
        Marked = Marked || markBackwardPass(Module);
      })))
    return makeInternalError();
  Facts.Step = measure(Module, Facts.Target);
  addCosts(Facts.Layers, Module);
  if (Layer Rest = findRemainder(Facts.Layers);
      Facts.Layers.size() > 1 && Rest.SavedBytes != 0)
    Facts.Layers.push_back(std::move(Rest));
  Facts.Decisions = std::move(Log.Decisions);
  if (Budget)
    Facts.Decisions.insert(Facts.Decisions.begin(), *Budget);
  (Form.Json ? printJson : printText)(Facts, Out);
  return llvm::Error::success();
}

} // namespace ingot
