#include "compiler/codegen/Backend.h"

#include "dialects/exec/Ops.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/SplitModule.h"

using namespace llvm;

namespace ingot {

Backend::Backend() : Context(std::make_unique<LLVMContext>()) {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
}

Backend::~Backend() = default;

Error Backend::load(mlir::ModuleOp Source, StringRef Platform,
                    StringRef Processor, StringRef Features) {
  std::string Failure;
  const Target *Found = TargetRegistry::lookupTarget(Triple(Platform), Failure);
  if (!Found)
    return createStringError(Failure);
  Machine.reset(Found->createTargetMachine(Triple(Platform), Processor,
                                           Features, {}, Reloc::PIC_));

  mlir::OwningOpRef<mlir::ModuleOp> Functions =
      mlir::ModuleOp::create(Source.getLoc());
  for (mlir::Operation &Op : *Source.getBody())
    if (!isa<exec::ExecDialect>(Op.getDialect()))
      Functions->push_back(Op.clone());
  Code = mlir::translateModuleToLLVMIR(*Functions, *Context, "model");
  if (!Code)
    return createStringError("the kernels do not translate to LLVM");
  Code->setTargetTriple(Machine->getTargetTriple());
  Code->setDataLayout(Machine->createDataLayout());
  return Error::success();
}

std::vector<std::unique_ptr<Backend>> Backend::split(unsigned Count) {
  std::vector<std::unique_ptr<Backend>> Parts;
  auto Add = [&](std::unique_ptr<Module> Piece) {
    Backend &Part = *Parts.emplace_back(std::make_unique<Backend>());
    Part.Machine.reset(Machine->getTarget().createTargetMachine(
        Machine->getTargetTriple(), Machine->getTargetCPU(),
        Machine->getTargetFeatureString(), {}, Reloc::PIC_));
    // Bitcode is the only way into another context.
    SmallString<0> Bytes;
    raw_svector_ostream Stream(Bytes);
    WriteBitcodeToFile(*Piece, Stream);
    Part.Code = cantFail(parseBitcodeFile({Bytes, "model"}, *Part.Context));
  };
  SplitModule(*Code, Count, Add, /*PreserveLocals=*/false, /*RoundRobin=*/true);
  return Parts;
}

void Backend::optimize(StringRef Pipeline) {
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Calls;
  ModuleAnalysisManager Modules;
  PassBuilder Builder(Machine.get());
  Builder.registerLoopAnalyses(Loops);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerCGSCCAnalyses(Calls);
  Builder.registerModuleAnalyses(Modules);
  Builder.crossRegisterProxies(Loops, Functions, Calls, Modules);
  ModulePassManager Passes;
  cantFail(Builder.parsePassPipeline(Passes, Pipeline));
  Passes.run(*Code, Modules);
}

Expected<std::string> Backend::emit(Format Output) {
  SmallString<0> Bytes;
  raw_svector_ostream Stream(Bytes);
  legacy::PassManager Passes;
  if (Machine->addPassesToEmitFile(Passes, Stream, nullptr,
                                   Output == Format::Object
                                       ? CodeGenFileType::ObjectFile
                                       : CodeGenFileType::AssemblyFile))
    return createStringError("LLVM cannot write code for " +
                             Machine->getTargetTriple().str());
  Passes.run(*Code);
  return std::string(Bytes);
}

} // namespace ingot
