#include "compiler/driver/Pipeline.h"

#include "compiler/autodiff/Passes.h"
#include "compiler/codegen/Passes.h"
#include "compiler/graph/Passes.h"
#include "compiler/planning/Passes.h"
#include "compiler/precision/Passes.h"
#include "compiler/targets/registry/Registry.h"
#include "compiler/training/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace ingot {

static constexpr bool Optional = true;

/// Each wraps the grad op, so that the earliest ends up outermost: gradients
/// are accumulated, then all-reduced, then unscaled. Ends with grad ops that
/// each hold one replica's work on one micro-batch.
static void addTrainingPasses(Pipeline &Passes, const Target &For) {
  Passes.push_back({createKeepSubnormalsPass()});
  Passes.push_back({createVaryLengthsPass(), Optional});
  // What it moves out of a loop gets the precision of any other op.
  Passes.push_back({createPlanLoopsPass()});
  Passes.push_back({createMixedPrecisionPass()});
  Passes.push_back({createNarrowMomentsPass()});
  Passes.push_back({createLossScalePass()});
  Passes.push_back({createOffloadPass({.HasCard = For.traits().HasCard})});
  Passes.push_back({createServePass()});
  Passes.push_back({createAllReducePass()});
  Passes.push_back({createShardPass()});
  Passes.push_back({createAccumulatePass()});
}

/// Ends with a graph of primitives that computes the whole step.
static void addGraphPasses(Pipeline &Passes, const Target &For) {
  For.addPasses(ExtensionPoint::BeforeAutodiff, Passes);
  // Composites have their own derivatives, so they are decomposed afterwards.
  Passes.push_back({createAutodiffPass()});
  Passes.push_back({createTrimLoopsPass(), Optional});
  Passes.push_back(
      {createChunkLossPass({.RowsPerDepth = For.traits().RowsPerDepth}),
       Optional});
  Passes.push_back({createExpandAttentionPass()});
  For.addPasses(ExtensionPoint::BeforeDecompose, Passes);
  Passes.push_back({createLowerGuardsPass()});
  Passes.push_back({createDecomposePass()});
  // A convolution has only now become matmuls.
  Passes.push_back({createNarrowMatmulsPass()});
  Passes.push_back({createHoistInvariantsPass(), Optional});
  Passes.push_back({createSplitReductionsPass()});
  // The last to merge equal ops: fusion repeats cheap ones on purpose.
  Passes.push_back({createSimplifyPass(), Optional});
  For.addPasses(ExtensionPoint::AfterSimplify, Passes);
}

/// Ends with commands over planned memory, and routines for them to run.
static void addPlanningPasses(Pipeline &Passes, const CompileOptions &Options) {
  Target::Traits Costs = Options.For->traits();
  Passes.push_back({createKeepCopiesPass(), Optional});
  Passes.push_back({createSchedulePass(), Optional});
  Passes.push_back({createRecomputePass(), Optional});
  Passes.push_back({createFusePass({.Enable = Options.enables("fuse"),
                                    .Bands = Costs.SumsBands}),
                    Optional});
  // What a kernel overwrites is part of it, so this precedes sharing kernels.
  Passes.push_back({createOrderWritesPass()});
  Passes.push_back({createOutlinePass()});
  // The kernels are settled, so where their tensors live changes no bit.
  Passes.push_back({createFetchPass()});
  Options.For->addPasses(ExtensionPoint::AfterOutline, Passes);
  Passes.push_back({createScheduleCollectivesPass()});
  Passes.push_back({createPlanMemoryPass()});
  Passes.push_back({createVerifyPlanPass(), Optional});
  Passes.push_back({createCountWorkPass(
      {.FlopCost = Costs.FlopCost, .InstructionCost = Costs.InstructionCost})});
}

static Pipeline::iterator findStage(Pipeline &Passes, StringRef Name) {
  return std::ranges::find(Passes, Name, getStageName);
}

Pipeline buildPipeline(const CompileOptions &Options, StringRef Last) {
  Pipeline Passes;
  addTrainingPasses(Passes, *Options.For);
  addGraphPasses(Passes, *Options.For);
  addPlanningPasses(Passes, Options);
  Options.For->addPasses(ExtensionPoint::CodeGeneration, Passes);

  auto Begin = findStage(Passes, Options.From), End = findStage(Passes, Last);
  Begin = Begin == Passes.end() ? Passes.begin() : std::next(Begin);
  End = End == Passes.end() ? End : std::next(End);
  Pipeline Chosen;
  // Without fusion, `fuse` still has to make each primitive a kernel.
  for (; Begin < End; ++Begin)
    if (StringRef Name = getStageName(*Begin);
        Name == "fuse" || Options.enables(Name))
      Chosen.push_back(std::move(*Begin));
  return Chosen;
}

StringRef getStageName(const PipelineStage &Stage) {
  StringRef Name = Stage.Pass->getArgument();
  Name.consume_front("ingot-");
  return Name;
}

LogicalResult runPipeline(ModuleOp Module, Pipeline Passes, bool Verify,
                          function_ref<void(StringRef)> AfterEach) {
  for (PipelineStage &Stage : Passes) {
    StringRef Name = getStageName(Stage);
    PassManager Manager(Module.getContext());
    Manager.enableVerifier(Verify);
    Manager.addPass(std::move(Stage.Pass));
    if (failed(Manager.run(Module)))
      return failure();
    if (AfterEach)
      AfterEach(Name);
  }
  return success();
}

namespace {
struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  using Help = llvm::cl::desc;

  Option<std::string> Name{*this, "target", Help("As `ingot build` takes it"),
                           llvm::cl::init("cpu")};
  Option<std::string> Cpu{*this, "cpu", Help("Likewise")};
  Option<std::string> From{
      *this, "from", Help("The last pass that the program has been through")};
  Option<std::string> To{*this, "to", Help("The last pass to run")};
  ListOption<std::string> Disabled{*this, "disable",
                                   Help("Optional passes to leave out")};
};
} // namespace

static LogicalResult
addPipeline(OpPassManager &Manager, StringRef Text,
            function_ref<LogicalResult(const Twine &)> Fail) {
  PipelineOptions Given;
  if (failed(Given.parseFromString(Text)))
    return failure();
  llvm::Expected<TargetRef> For = parseTarget(Given.Name, Given.Cpu);
  if (!For)
    return Fail(llvm::toString(For.takeError()));
  Pipeline All = buildPipeline({*For});
  for (StringRef Name : {StringRef(Given.From), StringRef(Given.To)})
    if (!Name.empty() && Name != FirstStage &&
        findStage(All, Name) == All.end())
      return Fail("this target has no pass '" + Name + "'");
  for (const std::string &Name : Given.Disabled)
    if (auto Stage = findStage(All, Name);
        Stage == All.end() || !Stage->IsOptional)
      return Fail("'" + Name + "' is not an optional pass of this target");
  if (Given.To == FirstStage)
    return success();
  CompileOptions Options{
      *For, {Given.Disabled.begin(), Given.Disabled.end()}, Given.From};
  for (PipelineStage &Stage : buildPipeline(Options, Given.To))
    Manager.addPass(std::move(Stage.Pass));
  return success();
}

void registerIngotPasses() {
  registerPrecisionPasses();
  registerTrainingPasses();
  registerAutodiffPasses();
  registerGraphPasses();
  registerPlanningPasses();
  registerCodegenPasses();
  registerTargetPasses();
  registerPassPipeline(
      "ingot-pipeline", "The passes that `ingot build` runs", addPipeline,
      [](function_ref<void(const detail::PassOptions &)> Show) {
        Show(PipelineOptions());
      });
}

} // namespace ingot
