#include "compiler/driver/Compile.h"

#include "compiler/autodiff/Passes.h"
#include "compiler/codegen/Dialects.h"
#include "compiler/driver/Pipeline.h"
#include "compiler/driver/Program.h"
#include "compiler/graph/Passes.h"
#include "compiler/targets/registry/Registry.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace ingot {

void registerDialects(DialectRegistry &Registry) {
  Registry.insert<nn::NNDialect, kernel::KernelDialect, exec::ExecDialect,
                  arith::ArithDialect, func::FuncDialect, math::MathDialect,
                  scf::SCFDialect, vector::VectorDialect>();
  registerTargetDialects(Registry);
  registerDerivatives(Registry);
  registerDecompositions(Registry);
}

llvm::Error makePipelineError(const CompileOptions &Options) {
  if (Options.From.empty())
    return llvm::createStringError(
        "the compiler failed on a valid model; this is a bug in Ingot");
  return llvm::createStringError("the passes after '" + Options.From +
                                 "' cannot take this program; check its edits, "
                                 "--from and --target");
}

llvm::Error lower(ModuleOp Module, const CompileOptions &Options,
                  StringRef Last, function_ref<void(StringRef)> AfterEach) {
  if (failed(runPipeline(Module, buildPipeline(Options, Last), /*Verify=*/true,
                         AfterEach)))
    return makePipelineError(Options);
  return llvm::Error::success();
}

/// A dumped stage may be at an earlier one than it is said to be.
static bool isLowered(ModuleOp Module) {
  return llvm::all_of(*Module.getBody(), [](Operation &Op) {
    return llvm::is_contained<StringRef>({"exec", "llvm"},
                                         Op.getName().getDialectNamespace());
  });
}

llvm::Expected<std::vector<std::string>>
emitObjects(ModuleOp Module, const CompileOptions &Options,
            const Target::Packaging &How) {
  if (!isLowered(Module))
    return makePipelineError(Options);
  abi::Program Program = buildProgram(Module);
  Program.set_origin(Options.Origin);
  return Options.For->emitObjects(Module, Program, How);
}

llvm::Expected<std::string> emitAssembly(ModuleOp Module,
                                         const CompileOptions &Options) {
  if (!isLowered(Module))
    return makePipelineError(Options);
  return Options.For->emitAssembly(Module);
}

} // namespace ingot
