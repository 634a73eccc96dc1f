#include "compiler/driver/Compile.h"

#include "compiler/autodiff/Passes.h"
#include "compiler/codegen/Dialects.h"
#include "compiler/codegen/cpu/Object.h"
#include "compiler/driver/Pipeline.h"
#include "compiler/driver/Program.h"
#include "compiler/graph/Passes.h"
#include "dialects/exec/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"

using namespace mlir;

namespace ingot {

void registerDialects(DialectRegistry &Registry) {
  Registry.insert<nn::NNDialect, kernel::KernelDialect, exec::ExecDialect,
                  arith::ArithDialect, func::FuncDialect, math::MathDialect,
                  scf::SCFDialect, vector::VectorDialect>();
  registerBuiltinDialectTranslation(Registry);
  registerLLVMDialectTranslation(Registry);
  registerDerivatives(Registry);
  registerDecompositions(Registry);
}

static FailureOr<std::string>
emit(ModuleOp Module, const CompileOptions &Options, cpu::Format Output) {
  cpu::Processor Target = chooseProcessor(Options);
  SerializedProgram Program = serializeProgram(Module, Target);
  return cpu::emitMachineCode(Module, Target, Program.Kernels, Program.Bytes,
                              Output);
}

FailureOr<std::string> emitAssembly(ModuleOp Module,
                                    const CompileOptions &Options) {
  return emit(Module, Options, cpu::Format::Assembly);
}

FailureOr<std::string> compileToObject(ModuleOp Module,
                                       const CompileOptions &Options) {
  if (failed(runPipeline(Module, buildPipeline(Options), Options.Verify)))
    return failure();
  return emit(Module, Options, cpu::Format::Object);
}

} // namespace ingot
