#include "compiler/targets/registry/Registry.h"

#include "compiler/targets/cpu/CpuTarget.h"
#include "compiler/targets/cpu/Passes.h"
#include "compiler/targets/cuda/Chips.h"
#include "compiler/targets/cuda/CudaTarget.h"
#include "compiler/targets/cuda/Passes.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace ingot {

Expected<TargetRef> parseTarget(StringRef Name, StringRef Cpu) {
  Expected<cpu::Processor> Processor = cpu::Processor::named(Cpu);
  if (!Processor)
    return Processor.takeError();
  TargetRef Host = cpu::makeTarget(std::move(*Processor));
  if (Name == "cpu")
    return Host;
  if (Name == "cuda")
    return cuda::makeTarget({}, Host);
  if (!Name.consume_front("cuda:"))
    return createStringError("there is no target '" + Name +
                             "'; there are cpu and cuda");
  Expected<std::vector<unsigned>> Chips = cuda::parseChips(Name);
  if (!Chips)
    return Chips.takeError();
  return cuda::makeTarget(std::move(*Chips), Host);
}

ArrayRef<Card> listCards() { return cuda::listCards(); }

Expected<Card> findCard(StringRef Name) {
  auto Plain = [](StringRef Text) {
    std::string Letters = Text.lower();
    std::erase_if(Letters, std::not_fn(isAlnum));
    return Letters;
  };
  SmallVector<StringRef> Names;
  for (const Card &Each : listCards()) {
    if (Plain(Each.Name) == Plain(Name))
      return Each;
    Names.push_back(Each.Name);
  }
  return createStringError("there is no card '" + Name + "'; there are " +
                           join(Names, ", "));
}

void registerTargetPasses() {
  registerCpuPasses();
  registerCudaPasses();
}

void registerTargetDialects(mlir::DialectRegistry &Registry) {
  mlir::registerBuiltinDialectTranslation(Registry);
  mlir::registerLLVMDialectTranslation(Registry);
  mlir::registerNVVMDialectTranslation(Registry);
}

} // namespace ingot
