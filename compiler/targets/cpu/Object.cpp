#include "compiler/targets/cpu/Object.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/ThreadPool.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace ingot::cpu {

/// Kernels arrive vectorised and tiled, so they need only tidying: a fraction
/// of the time of -O2.
static constexpr StringLiteral Optimizations =
    "function(early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion),early-cse<memssa>,"
    "instcombine<no-verify-fixpoint>,simplifycfg)";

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
                     StringRef Program, StringRef Symbol) {
  IRBuilder<> B(Code.getContext());
  auto Define = [&](StringRef Name, Constant *Contents) {
    GlobalVariable *Global = Code.getOrInsertGlobal(Name, Contents->getType());
    Global->setInitializer(Contents);
    Global->setConstant(true);
    if (Name != Symbol)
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
  Define(Symbol, ConstantStruct::getAnon({Define("program", Bytes),
                                          B.getInt64(Program.size()),
                                          Define("kernels", Table)}));
}

static Error load(Backend &Machine, mlir::ModuleOp Source,
                  const Processor &Target, ArrayRef<std::string> Kernels,
                  StringRef Program, StringRef Symbol) {
  std::string Features;
  for (const std::string &Feature : Target.Features)
    Features += (Features.empty() ? "+" : ",+") + Feature;
  if (Error Failed = Machine.load(
          Source, Target.Triple,
          Triple(Target.Triple).isX86() ? "x86-64" : "generic", Features))
    return Failed;
  addImage(Machine.code(), Kernels, Program, Symbol);
  for (llvm::Function &Each : Machine.code()) {
    if (Each.isDeclaration())
      continue;
    Each.setLinkage(GlobalValue::InternalLinkage);
    Each.setDoesNotThrow();
    Each.addFnAttr("tune-cpu", Target.Tuning);
    Each.addFnAttr("prefer-vector-width", std::to_string(Target.VectorBits));
  }
  return Error::success();
}

Expected<std::string> emitMachineCode(mlir::ModuleOp Source,
                                      const Processor &Target,
                                      ArrayRef<std::string> Kernels,
                                      StringRef Program, Format Output,
                                      StringRef Symbol) {
  Backend Machine;
  if (Error Failed = load(Machine, Source, Target, Kernels, Program, Symbol))
    return Failed;
  Machine.optimize(Optimizations);
  return Machine.emit(Output);
}

Expected<std::vector<std::string>> emitObjects(mlir::ModuleOp Source,
                                               const Processor &Target,
                                               ArrayRef<std::string> Kernels,
                                               StringRef Program,
                                               StringRef Symbol) {
  Backend Whole;
  if (Error Failed = load(Whole, Source, Target, Kernels, Program, Symbol))
    return Failed;
  // The number is fixed, so that every machine builds the same bytes.
  constexpr unsigned Count = 6;
  std::vector<std::unique_ptr<Backend>> Parts = Whole.split(Count);
  std::vector<std::string> Objects(Count);
  DefaultThreadPool Threads;
  for (unsigned Number : seq(Count))
    Threads.async([&, Number] {
      Parts[Number]->optimize(Optimizations);
      // Only a target with no object format could fail.
      Objects[Number] = cantFail(Parts[Number]->emit(Format::Object));
    });
  Threads.wait();
  return Objects;
}

} // namespace ingot::cpu
