#include "compiler/driver/Pipeline.h"

#include "compiler/autodiff/Passes.h"
#include "compiler/codegen/Passes.h"
#include "compiler/codegen/cpu/Passes.h"
#include "compiler/graph/Passes.h"
#include "compiler/planning/Passes.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace ingot {

void registerIngotPasses() {
  registerAutodiffPasses();
  registerGraphPasses();
  registerPlanningPasses();
  registerCodegenPasses();
  registerCpuPasses();
}

cpu::Processor chooseProcessor(const CompileOptions &Options) {
  cpu::Processor Target = cpu::Processor::host();
  if (Options.VectorBits != 0)
    Target.VectorBits = Options.VectorBits;
  return Target;
}

/// Ends with a graph of primitives that computes the whole step.
static void addGraphPasses(Pipeline &Passes) {
  // Composites have their own derivatives, so they are decomposed afterwards.
  Passes.push_back(createAutodiffPass());
  Passes.push_back(createDecomposePass());
  Passes.push_back(createSplitReductionsPass());
  // The last to merge equal ops: fusion repeats cheap ones on purpose.
  Passes.push_back(createSimplifyPass());
}

/// Ends with commands over planned memory, and routines for them to run.
static void addPlanningPasses(Pipeline &Passes, const CompileOptions &Options) {
  Passes.push_back(createFusePass({.Enable = Options.Fuse}));
  // What a kernel overwrites is part of it, so this precedes sharing kernels.
  Passes.push_back(createOrderWritesPass());
  Passes.push_back(createOutlinePass());
  Passes.push_back(createPlanMemoryPass());
  Passes.push_back(createVerifyPlanPass());
}

static void addCpuPasses(Pipeline &Passes, const cpu::Processor &Target) {
  // A walk down columns takes two cache lines from each row that it touches.
  constexpr unsigned ColumnWidth = 32;
  unsigned Width = Target.VectorBits / 32;
  Passes.push_back(createEmitKernelsPass(
      {.Width = Width, .ColumnWidth = ColumnWidth, .Lanes = 1}));
  Passes.push_back(createCpuTemplatesPass(
      {.Width = Width, .Registers = Target.VectorRegisters}));
  Passes.push_back(createCpuLoopsPass());
  Passes.push_back(createCpuToLLVMPass());
}

Pipeline buildPipeline(const CompileOptions &Options) {
  Pipeline Passes;
  addGraphPasses(Passes);
  addPlanningPasses(Passes, Options);
  addCpuPasses(Passes, chooseProcessor(Options));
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
