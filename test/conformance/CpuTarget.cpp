/// \file
/// Runs the compiler's object file in this process, on the runtime's threads.

#include "test/conformance/Target.h"

#include "runtime/core/Program.h"
#include "runtime/cpu/CpuDevice.h"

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

namespace {

class CpuProgram final : public LoadedProgram {
public:
  explicit CpuProgram(llvm::StringRef Object)
      : Jit(valueOrThrow(llvm::orc::LLJITBuilder().create())) {
    throwIfFailed(
        Jit->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(Object)));
    Image = valueOrThrow(Jit->lookup(abi::ImageSymbol)).toPtr<abi::Image *>();
    Program = runtime::parseProgram(*Image);
  }

  const abi::Program &program() const override { return Program; }

  std::vector<std::unique_ptr<runtime::Device>> makeDevices() const override {
    std::vector<std::unique_ptr<runtime::Device>> Devices;
    for (unsigned Threads : {1, 2, 5})
      Devices.push_back(
          runtime::makeCpuDevice(Program, Image->Kernels, Threads));
    return Devices;
  }

private:
  std::unique_ptr<llvm::orc::LLJIT> Jit;
  const abi::Image *Image = nullptr;
  abi::Program Program;
};

} // namespace

std::unique_ptr<LoadedProgram> compileAndLoad(mlir::ModuleOp Module,
                                              const CompileOptions &Options) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  mlir::FailureOr<std::string> Object = compileToObject(Module, Options);
  if (mlir::failed(Object))
    throw std::runtime_error("the module does not compile");
  return std::make_unique<CpuProgram>(*Object);
}

std::vector<CompileOptions> getTargetVariants() {
  return {{.VectorBits = 128}, {.VectorBits = 256}, {.VectorBits = 512}};
}

} // namespace ingot::conformance
