#include "compiler/driver/Compile.h"

#include "compiler/autodiff/Passes.h"
#include "compiler/codegen/Dialects.h"
#include "compiler/driver/Emit.h"
#include "compiler/driver/Pipeline.h"
#include "compiler/graph/Passes.h"
#include "dialects/exec/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"

using namespace mlir;

namespace ingot {

void registerDialects(DialectRegistry &Registry) {
  Registry.insert<nn::NNDialect, kernel::KernelDialect, exec::ExecDialect,
                  arith::ArithDialect, func::FuncDialect, math::MathDialect,
                  scf::SCFDialect, vector::VectorDialect>();
  registerBuiltinDialectTranslation(Registry);
  registerLLVMDialectTranslation(Registry);
  registerNVVMDialectTranslation(Registry);
  registerDerivatives(Registry);
  registerDecompositions(Registry);
}

FailureOr<std::string> compileToObject(ModuleOp Module,
                                       const CompileOptions &Options) {
  if (failed(runPipeline(Module, buildPipeline(Options), Options.Verify)))
    return failure();
  llvm::Expected<std::string> Object = emitObject(Module, Options);
  if (!Object)
    return Module.emitError(llvm::toString(Object.takeError()));
  return std::move(*Object);
}

} // namespace ingot
