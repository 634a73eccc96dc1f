#include "compiler/driver/Pipeline.h"

#include "compiler/autodiff/Passes.h"
#include "compiler/codegen/Passes.h"
#include "compiler/codegen/cpu/Passes.h"
#include "compiler/codegen/cuda/Passes.h"
#include "compiler/graph/Passes.h"
#include "compiler/planning/Passes.h"
#include "compiler/precision/Passes.h"
#include "compiler/profile/Passes.h"
#include "compiler/training/Passes.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace ingot {

void registerIngotPasses() {
  registerPrecisionPasses();
  registerTrainingPasses();
  registerAutodiffPasses();
  registerGraphPasses();
  registerPlanningPasses();
  registerProfilePasses();
  registerCodegenPasses();
  registerCpuPasses();
  registerCudaPasses();
}

cpu::Processor chooseProcessor(const CompileOptions &Options) {
  cpu::Processor Target = llvm::cantFail(cpu::Processor::named(Options.Cpu));
  if (Options.VectorBits != 0)
    Target.VectorBits = Options.VectorBits;
  return Target;
}

/// Each wraps the grad op, so that the earliest ends up outermost: gradients
/// are accumulated, then all-reduced, then unscaled. Ends with entries that
/// each hold one replica's work on one micro-batch.
static void addTrainingPasses(Pipeline &Passes) {
  Passes.push_back(createKeepSubnormalsPass());
  Passes.push_back(createMixedPrecisionPass());
  Passes.push_back(createLossScalePass());
  Passes.push_back(createAllReducePass());
  Passes.push_back(createShardPass());
  Passes.push_back(createAccumulatePass());
  // While a grad op is still one op, no entry can end in the middle of it.
  Passes.push_back(createStageCollectivesPass());
}

/// Ends with a graph of primitives that computes the whole step.
static void addGraphPasses(Pipeline &Passes, const CompileOptions &Options) {
  bool UsesLibrary = !Options.Chips.empty();
  // Composites have their own derivatives, so they are decomposed afterwards.
  Passes.push_back(createAutodiffPass());
  // Tensor cores do more arithmetic in the time of one pass over a weight.
  Passes.push_back(
      createChunkLossPass({.RowsPerDepth = UsesLibrary ? 2 : 0.5}));
  unsigned Oldest = UsesLibrary ? *llvm::min_element(Options.Chips) : 0;
  Passes.push_back(createExpandAttentionPass({.Chip = Oldest}));
  if (UsesLibrary) {
    Passes.push_back(createCheckAttentionPass({.Chip = Oldest}));
    Passes.push_back(createSelectConvolutionsPass());
  }
  Passes.push_back(createLowerGuardsPass());
  Passes.push_back(createDecomposePass());
  // A convolution has only now become products.
  Passes.push_back(createNarrowProductsPass());
  Passes.push_back(createSplitReductionsPass());
  // The last to merge equal ops: fusion repeats cheap ones on purpose.
  Passes.push_back(createSimplifyPass());
  if (UsesLibrary) {
    // It looks for the concatenation that simplify makes of slices' gradients.
    Passes.push_back(createPackAttentionPass());
    Passes.push_back(createPadProductsPass());
    Passes.push_back(createSettleConvolutionsPass());
    // The workspaces that NVIDIA advises for cuBLASLt.
    unsigned Mebibytes = *llvm::max_element(Options.Chips) >= 90 ? 32 : 4;
    Passes.push_back(
        createSelectGemmsPass({.WorkspaceBytes = Mebibytes << 20}));
  } else {
    // A library reads a slice where it lies, and needs no kernel for it.
    Passes.push_back(createShareSlicesPass());
  }
}

/// Ends with commands over planned memory, and routines for them to run.
static void addPlanningPasses(Pipeline &Passes, const CompileOptions &Options) {
  Passes.push_back(createSchedulePass());
  Passes.push_back(createRecomputePass());
  Passes.push_back(createFusePass(
      {.Enable =
           Options.Fuse && !llvm::is_contained(Options.Disabled, "fuse")}));
  // What a kernel overwrites is part of it, so this precedes sharing kernels.
  Passes.push_back(createOrderWritesPass());
  Passes.push_back(createOutlinePass());
  // A launch costs a CPU next to nothing.
  if (!Options.Chips.empty())
    Passes.push_back(createFormCohortsPass());
  Passes.push_back(createBucketCollectivesPass());
  Passes.push_back(createPlanMemoryPass());
  Passes.push_back(createVerifyPlanPass());
  Passes.push_back(createCountWorkPass());
}

static void addCpuPasses(Pipeline &Passes, const cpu::Processor &Target) {
  // A walk down columns takes two cache lines from each row that it touches.
  constexpr unsigned ColumnWidth = 32;
  unsigned Width = Target.VectorBits / 32;
  Passes.push_back(
      createEmitKernelsPass({.Width = Width, .ColumnWidth = ColumnWidth}));
  Passes.push_back(createCpuTemplatesPass(
      {.Width = Width, .Registers = Target.VectorRegisters}));
  Passes.push_back(createCpuLoopsPass());
  Passes.push_back(createCpuToLLVMPass());
}

static void addCudaPasses(Pipeline &Passes, const CompileOptions &Options) {
  // A probe repeats one routine.
  if (!Options.Probes)
    Passes.push_back(createMergeLaunchesPass());
  // It leaves routines for its fallbacks, which need kernels too.
  Passes.push_back(createCudaGemmsPass());
  Passes.push_back(createCudaSubstitutesPass());
  // Four floats are the 16 bytes that a thread can load at once.
  Passes.push_back(createEmitKernelsPass({.Width = 4,
                                          .ColumnWidth = 4,
                                          .LeastLanes = 32,
                                          .Lanes = 256,
                                          .NarrowIndices = true}));
  Passes.push_back(
      createCudaAttentionPass({.Chip = *llvm::min_element(Options.Chips)}));
  Passes.push_back(createCudaToNVVMPass());
}

Pipeline buildPipeline(const CompileOptions &Options, StringRef Last) {
  Pipeline Passes;
  addTrainingPasses(Passes);
  addGraphPasses(Passes, Options);
  addPlanningPasses(Passes, Options);
  if (Options.Chips.empty())
    addCpuPasses(Passes, chooseProcessor(Options));
  else
    addCudaPasses(Passes, Options);

  auto Find = [&](StringRef Name) {
    return llvm::find_if(Passes, [&](const std::unique_ptr<Pass> &Stage) {
      return getStageName(*Stage) == Name;
    });
  };
  if (auto Final = Find(Last); Final != Passes.end())
    Passes.erase(std::next(Final), Passes.end());
  if (auto Done = Find(Options.From); Done != Passes.end())
    Passes.erase(Passes.begin(), std::next(Done));
  // Without fusion, `fuse` still has to make each primitive a kernel.
  std::erase_if(Passes, [&](const std::unique_ptr<Pass> &Stage) {
    StringRef Name = getStageName(*Stage);
    return Name != "fuse" && llvm::is_contained(Options.Disabled, Name);
  });
  return Passes;
}

StringRef getStageName(const Pass &Stage) {
  StringRef Name = Stage.getArgument();
  Name.consume_front("ingot-");
  return Name;
}

bool isOptional(const Pass &Stage) {
  return llvm::is_contained<StringRef>(
      {"chunk-loss", "simplify", "pack-attention", "pad-products",
       "share-slices", "schedule", "recompute", "fuse", "form-cohorts",
       "verify-plan", "merge-launches"},
      getStageName(Stage));
}

LogicalResult runPipeline(ModuleOp Module, Pipeline Passes, bool Verify,
                          function_ref<void(StringRef)> AfterEach) {
  for (std::unique_ptr<Pass> &Stage : Passes) {
    StringRef Name = getStageName(*Stage);
    PassManager Manager(Module.getContext());
    Manager.enableVerifier(Verify);
    Manager.addPass(std::move(Stage));
    if (failed(Manager.run(Module)))
      return failure();
    if (AfterEach)
      AfterEach(Name);
  }
  return success();
}

} // namespace ingot
