/// \file
/// Drives LLVM for one target.

#ifndef INGOT_COMPILER_CODEGEN_BACKEND_H
#define INGOT_COMPILER_CODEGEN_BACKEND_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
} // namespace llvm

namespace ingot {

enum class Format : uint8_t { Object, Assembly };

class Backend {
public:
  Backend();
  ~Backend();

  /// Translates all of \p Source but its `exec` ops. Call this first.
  llvm::Error load(mlir::ModuleOp Source, llvm::StringRef Platform,
                   llvm::StringRef Processor, llvm::StringRef Features);
  llvm::Module &code() { return *Code; }
  /// Deals the functions out to \p Count backends, which share nothing and so
  /// may work at once. What was internal becomes hidden.
  std::vector<std::unique_ptr<Backend>> split(unsigned Count);
  /// \p Pipeline is as `opt -passes` takes it.
  void optimize(llvm::StringRef Pipeline);
  llvm::Expected<std::string> emit(Format Output);

private:
  std::unique_ptr<llvm::LLVMContext> Context;
  std::unique_ptr<llvm::TargetMachine> Machine;
  std::unique_ptr<llvm::Module> Code;
};

} // namespace ingot

#endif // INGOT_COMPILER_CODEGEN_BACKEND_H
