#include "test/conformance/LoadedProgram.h"

#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/TargetSelect.h"

#include <stdexcept>

namespace ingot::conformance {

static void throwIfFailed(llvm::Error Failure) {
  if (Failure)
    throw std::runtime_error(llvm::toString(std::move(Failure)));
}

template <typename T>
static T valueOrThrow(llvm::Expected<T> Result) {
  throwIfFailed(Result.takeError());
  return std::move(*Result);
}

LoadedProgram::LoadedProgram(mlir::ModuleOp Module,
                             const CompileOptions &Options) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  throwIfFailed(lower(Module, Options));
  std::string Object =
      valueOrThrow(emitObjects(Module, Options, {.MaySplit = false})).front();
  Jit = valueOrThrow(llvm::orc::LLJITBuilder().create());
  throwIfFailed(
      Jit->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(Object)));
  Image = valueOrThrow(Jit->lookup(abi::ImageSymbol)).toPtr<abi::Image *>();
}

LoadedProgram::~LoadedProgram() = default;

} // namespace ingot::conformance
