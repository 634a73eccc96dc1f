#include "compiler/inspect/explain/Explain.h"

#include "compiler/driver/Budget.h"
#include "compiler/driver/Pipeline.h"
#include "compiler/inspect/explain/Explanation.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace ingot {

/// Statistics of one name add up.
static std::vector<RemarkGroup> groupRemarks(ArrayRef<PassRemark> Heard) {
  using Key = std::tuple<StringRef, StringRef, StringRef>;
  llvm::MapVector<Key, RemarkGroup> Groups;
  DenseSet<std::pair<Key, StringRef>> Layers;
  for (const PassRemark &Each : Heard) {
    Key Same(Each.Pass, Each.Line, Each.Text);
    auto [Group, IsNew] = Groups.try_emplace(Same, RemarkGroup{Each});
    Group->second.First.Count += IsNew ? 0 : Each.Count;
    Group->second.Layers += Layers.insert({Same, Each.Layer}).second ? 1 : 0;
  }
  auto All = llvm::make_second_range(Groups);
  return {All.begin(), All.end()};
}

llvm::Error explain(ModuleOp Module, const CompileOptions &Options,
                    const std::optional<PassRemark> &Budget,
                    const ExplainOptions &Form, raw_ostream &Out) {
  auto Settings = exec::SettingsOp::of(Module);
  if (!Settings || Module.getOps<exec::RecipeOp>().empty())
    return llvm::createStringError(
        "the program has no exec.settings or no exec.recipe");
  exec::RecipeOp Recipe = *Module.getOps<exec::RecipeOp>().begin();
  Explanation Facts{.Model = Module.getName().value_or("model").str(),
                    .TargetName = Options.For->name(),
                    .Chosen = Choice::of(Settings),
                    .Precision = Settings.getPrecision(),
                    .Budget = Settings.getMemory(),
                    .HostBudget = Settings.getHostMemory(),
                    .Batch = Recipe.getBatchAttr().getInt(),
                    .Replicas = static_cast<int64_t>(Settings.getReplicas()),
                    .Speeds = Form.Speeds,
                    .Peak = Options.For->findPeak(Settings.getPrecision()),
                    .Layers = findLayers(Module)};

  std::optional<RemarkLog> Log(std::in_place, Module.getContext(),
                               Form.AllRemarks);
  auto Observe = [&](StringRef Pass) {
    if (Pass == "autodiff")
      Facts.Bound = findFusionBound(Module);
  };
  if (llvm::Error Failed =
          planAndMeasure(Module, Options, Observe).moveInto(Facts.Step))
    return Failed;
  // A target with no card has turned it off.
  Facts.Chosen.Offload = Choice::of(Settings).Offload;
  addCosts(Facts.Layers, Module);
  if (Layer Rest = findRemainder(Facts.Layers);
      Facts.Layers.size() > 1 && Rest.SavedBytes != 0)
    Facts.Layers.push_back(std::move(Rest));

  // The later passes erase what the figures were read from, but no name or
  // type.
  if (Form.AllRemarks) {
    CompileOptions Rest = Options;
    if (!buildPipeline(Options, "plan-memory").empty())
      Rest.From = "plan-memory";
    if (failed(runPipeline(Module, buildPipeline(Rest), /*Verify=*/false)))
      return makePipelineError(Options);
  }
  if (Budget)
    Log->Heard.insert(Log->Heard.begin(), *Budget);
  llvm::copy_if(Log->Heard, std::back_inserter(Facts.Decisions),
                std::mem_fn(&PassRemark::IsDecision));
  if (Form.AllRemarks)
    Facts.Remarks = groupRemarks(Log->Heard);
  Log.reset();

  if (Form.On)
    Facts.Fit =
        judgeFit(*Form.On, Facts, Form.Source, Options, *Module.getContext());
  (Form.Json ? printJson : printText)(Facts, Out);
  return llvm::Error::success();
}

} // namespace ingot
