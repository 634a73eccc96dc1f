#include "compiler/targets/cuda/Ptx.h"

#include "compiler/codegen/Backend.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace ingot::cuda {

/// A thread computes on scalars; only its loads and stores stay vectors, and
/// pairs of 16-bit floats first become words. Loops are left for ptxas to
/// unroll, which knows each chip's registers.
static constexpr StringLiteral Optimizations =
    "nvvm-reflect,always-inline,globaldce,"
    "function(nvvm-intr-range,sroa,early-cse,instcombine<no-verify-fixpoint>,"
    "scalarizer,early-cse,"
    "instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(loop-rotate,licm),"
    "correlated-propagation,early-cse<memssa>,instcombine<no-verify-fixpoint>,"
    "simplifycfg),cgscc(function-attrs)";

unsigned choosePtxChip(ArrayRef<unsigned> Chips) {
  return std::min(80U, *min_element(Chips));
}

static Error linkLibdevice(Module &Code, StringRef Path) {
  SMDiagnostic Failure;
  std::unique_ptr<Module> Library =
      getLazyIRFileModule(Path, Failure, Code.getContext());
  if (!Library)
    return createStringError("cannot read '" + Path +
                             "': " + Failure.getMessage());
  Library->setTargetTriple(Code.getTargetTriple());
  Library->setDataLayout(Code.getDataLayout());
  if (Linker::linkModules(Code, std::move(Library), Linker::LinkOnlyNeeded))
    return createStringError("cannot link with '" + Path + "'");
  for (Function &Each : Code) {
    if (Each.isDeclaration() ||
        Each.getCallingConv() == CallingConv::PTX_Kernel)
      continue;
    Each.setLinkage(GlobalValue::InternalLinkage);
    Each.removeFnAttr(Attribute::NoInline);
    Each.addFnAttr(Attribute::AlwaysInline);
  }
  return Error::success();
}

Expected<std::string> emitPtx(mlir::ModuleOp Source, const Toolkit &Tools,
                              unsigned Chip) {
  Backend Machine;
  if (Error Failed = Machine.load(Source, "nvptx64-nvidia-cuda",
                                  "sm_" + utostr(Chip), "+ptx70"))
    return Failed;
  if (Error Failed = linkLibdevice(Machine.code(), Tools.Libdevice))
    return Failed;
  Machine.optimize(Optimizations);
  return Machine.emit(Format::Assembly);
}

} // namespace ingot::cuda
