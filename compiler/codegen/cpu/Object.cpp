#include "compiler/codegen/cpu/Object.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "runtime/abi/Kernel.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace ingot::cpu {

/// Kernels arrive vectorised and tiled, so they need only tidying: a fraction
/// of the time of -O2.
static constexpr StringLiteral Optimizations =
    "function(early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion),early-cse<memssa>,"
    "instcombine<no-verify-fixpoint>,simplifycfg)";

static Expected<std::unique_ptr<TargetMachine>>
createMachine(const Processor &Host) {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  Triple Platform(Host.Triple);
  std::string Error, Features;
  const Target *Backend = TargetRegistry::lookupTarget(Platform, Error);
  if (!Backend)
    return createStringError(Error);
  for (const std::string &Feature : Host.Features)
    Features += (Features.empty() ? "+" : ",+") + Feature;
  return std::unique_ptr<TargetMachine>(Backend->createTargetMachine(
      Platform, Platform.isX86() ? "x86-64" : "generic", Features, {},
      Reloc::PIC_));
}

/// An abi::CpuKernel that calls \p Kernel with the pointers that it is handed.
static llvm::Function *addEntryPoint(llvm::Function &Kernel) {
  IRBuilder<> B(Kernel.getContext());
  auto *Signature = llvm::FunctionType::get(
      B.getVoidTy(),
      {B.getPtrTy(), B.getInt64Ty(), B.getInt64Ty(), B.getPtrTy()}, false);
  auto *Entry =
      llvm::Function::Create(Signature, GlobalValue::InternalLinkage,
                             Kernel.getName() + ".entry", Kernel.getParent());
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", Entry));
  auto Shared = make_pointer_range(drop_begin(Entry->args()));
  SmallVector<Value *> Arguments;
  for (size_t Number : seq(Kernel.arg_size() - range_size(Shared)))
    Arguments.push_back(B.CreateLoad(
        B.getPtrTy(),
        B.CreateConstGEP1_64(B.getPtrTy(), Entry->getArg(0), Number)));
  append_range(Arguments, Shared);
  B.CreateCall(&Kernel, Arguments);
  B.CreateRetVoid();
  return Entry;
}

static void addImage(Module &Code, ArrayRef<std::string> Kernels,
                     StringRef Program) {
  IRBuilder<> B(Code.getContext());
  auto Define = [&](StringRef Name, Constant *Contents) {
    GlobalVariable *Global = Code.getOrInsertGlobal(Name, Contents->getType());
    Global->setInitializer(Contents);
    Global->setConstant(true);
    if (Name != abi::ImageSymbol)
      Global->setLinkage(GlobalValue::InternalLinkage);
    return Global;
  };
  SmallVector<Constant *> Entries;
  for (const std::string &Name : Kernels)
    Entries.push_back(addEntryPoint(*Code.getFunction(Name)));
  Constant *Bytes =
      ConstantDataArray::getString(B.getContext(), Program, /*AddNull=*/false);
  Constant *Table =
      ConstantArray::get(ArrayType::get(B.getPtrTy(), Entries.size()), Entries);
  Define(abi::ImageSymbol, ConstantStruct::getAnon({Define("program", Bytes),
                                                    B.getInt64(Program.size()),
                                                    Define("kernels", Table)}));
}

static void optimize(Module &Code, TargetMachine &Machine) {
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Calls;
  ModuleAnalysisManager Modules;
  PassBuilder Builder(&Machine);
  Builder.registerLoopAnalyses(Loops);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerCGSCCAnalyses(Calls);
  Builder.registerModuleAnalyses(Modules);
  Builder.crossRegisterProxies(Loops, Functions, Calls, Modules);
  ModulePassManager Passes;
  cantFail(Builder.parsePassPipeline(Passes, Optimizations));
  Passes.run(Code, Modules);
}

mlir::FailureOr<std::string> emitMachineCode(mlir::ModuleOp Source,
                                             const Processor &Target,
                                             ArrayRef<std::string> Kernels,
                                             StringRef Program, Format Output) {
  Expected<std::unique_ptr<TargetMachine>> Machine = createMachine(Target);
  if (!Machine)
    return Source.emitError(toString(Machine.takeError()));
  for (mlir::Operation &Op : make_early_inc_range(*Source.getBody()))
    if (!isa<mlir::FunctionOpInterface>(Op))
      Op.erase();
  LLVMContext Context;
  std::unique_ptr<Module> Code =
      mlir::translateModuleToLLVMIR(Source, Context, "model");
  if (!Code)
    return failure();
  Code->setTargetTriple((*Machine)->getTargetTriple());
  Code->setDataLayout((*Machine)->createDataLayout());
  addImage(*Code, Kernels, Program);
  for (llvm::Function &Each : *Code) {
    if (Each.isDeclaration())
      continue;
    Each.setLinkage(GlobalValue::InternalLinkage);
    Each.setDoesNotThrow();
    Each.addFnAttr("tune-cpu", Target.Tuning);
    Each.addFnAttr("prefer-vector-width", std::to_string(Target.VectorBits));
  }
  optimize(*Code, **Machine);

  SmallString<0> Bytes;
  raw_svector_ostream Stream(Bytes);
  legacy::PassManager Backend;
  if ((*Machine)->addPassesToEmitFile(Backend, Stream, nullptr,
                                      Output == Format::Object
                                          ? CodeGenFileType::ObjectFile
                                          : CodeGenFileType::AssemblyFile))
    return Source.emitError("LLVM cannot write code for ") << Target.Triple;
  Backend.run(*Code);
  return std::string(Bytes);
}

} // namespace ingot::cpu
