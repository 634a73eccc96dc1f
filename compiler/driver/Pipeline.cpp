#include "compiler/driver/Pipeline.h"

#include "compiler/autodiff/Passes.h"
#include "compiler/codegen/Passes.h"
#include "compiler/codegen/cpu/Passes.h"
#include "compiler/codegen/cuda/Passes.h"
#include "compiler/graph/Passes.h"
#include "compiler/planning/Passes.h"
#include "compiler/precision/Passes.h"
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
  registerCodegenPasses();
  registerCpuPasses();
  registerCudaPasses();
}

cpu::Processor chooseProcessor(const CompileOptions &Options) {
  cpu::Processor Target = cpu::Processor::host();
  if (Options.VectorBits != 0)
    Target.VectorBits = Options.VectorBits;
  return Target;
}

/// Each wraps the grad op, so that the earliest ends up outermost: gradients
/// are accumulated, then all-reduced, then unscaled. Ends with entries that
/// each hold one replica's work on one micro-batch.
static void addTrainingPasses(Pipeline &Passes) {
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
  Passes.push_back(createChunkLossPass());
  if (UsesLibrary) {
    Passes.push_back(createExpandAttentionPass());
    Passes.push_back(createSelectConvolutionsPass());
  }
  Passes.push_back(createDecomposePass());
  Passes.push_back(createSplitReductionsPass());
  // The last to merge equal ops: fusion repeats cheap ones on purpose.
  Passes.push_back(createSimplifyPass());
  if (UsesLibrary) {
    // The workspaces that NVIDIA advises for cuBLASLt.
    unsigned Mebibytes = *llvm::max_element(Options.Chips) >= 90 ? 32 : 4;
    Passes.push_back(
        createSelectGemmsPass({.WorkspaceBytes = Mebibytes << 20}));
  }
}

/// Ends with commands over planned memory, and routines for them to run.
static void addPlanningPasses(Pipeline &Passes, const CompileOptions &Options) {
  Passes.push_back(createSchedulePass());
  Passes.push_back(createRecomputePass());
  Passes.push_back(createFusePass({.Enable = Options.Fuse}));
  // What a kernel overwrites is part of it, so this precedes sharing kernels.
  Passes.push_back(createOrderWritesPass());
  Passes.push_back(createOutlinePass());
  Passes.push_back(createBucketCollectivesPass());
  Passes.push_back(createPlanMemoryPass());
  Passes.push_back(createVerifyPlanPass());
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

static void addCudaPasses(Pipeline &Passes) {
  // It comes first because it leaves routines for its fallbacks.
  Passes.push_back(createCudaGemmsPass());
  // Four floats are the 16 bytes that a thread can load at once.
  Passes.push_back(createEmitKernelsPass({.Width = 4,
                                          .ColumnWidth = 4,
                                          .LeastLanes = 32,
                                          .Lanes = 256,
                                          .NarrowIndices = true}));
  Passes.push_back(createCudaToNVVMPass());
}

Pipeline buildPipeline(const CompileOptions &Options) {
  Pipeline Passes;
  addTrainingPasses(Passes);
  addGraphPasses(Passes, Options);
  addPlanningPasses(Passes, Options);
  if (Options.Chips.empty())
    addCpuPasses(Passes, chooseProcessor(Options));
  else
    addCudaPasses(Passes);
  return Passes;
}

StringRef getStageName(const Pass &Stage) {
  StringRef Name = Stage.getArgument();
  Name.consume_front("ingot-");
  return Name;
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
