/// \file
/// The compiler's object file, linked into this process.

#ifndef INGOT_TEST_CONFORMANCE_LOADEDPROGRAM_H
#define INGOT_TEST_CONFORMANCE_LOADEDPROGRAM_H

#include "compiler/driver/Compile.h"
#include "runtime/abi/Kernel.h"

#include <memory>

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace ingot::conformance {

class LoadedProgram {
public:
  /// Lowers \p Module in place. Throws if it does not compile or load.
  LoadedProgram(mlir::ModuleOp Module, const CompileOptions &Options);
  ~LoadedProgram();

  const abi::Image &image() const { return *Image; }

private:
  std::unique_ptr<llvm::orc::LLJIT> Jit;
  const abi::Image *Image = nullptr;
};

} // namespace ingot::conformance

#endif // INGOT_TEST_CONFORMANCE_LOADEDPROGRAM_H
