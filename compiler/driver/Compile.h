/// \file
/// The compiler's entry points: from a module of nn to an object file.

#ifndef INGOT_COMPILER_DRIVER_COMPILE_H
#define INGOT_COMPILER_DRIVER_COMPILE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectRegistry.h"

#include <string>
#include <vector>

namespace ingot {

/// Settings that change speed and never a result, beyond rounding.
struct CompileOptions {
  /// If not, every primitive is a kernel of its own: a test oracle.
  bool Fuse = true;
  /// The width of vectors, or 0 for the processor's own. Any processor runs
  /// code of any width, so tests can cover the shapes that others would get.
  unsigned VectorBits = 0;
  /// The CUDA chips to assemble for, 90 meaning sm_90. With none, the target is
  /// a CPU.
  std::vector<unsigned> Chips = {};
  /// Whether the user has left the choice of those open.
  bool AnyChips = false;
  /// Whether to run the verifier after every pass.
  bool Verify = true;
  /// The processor to build for: a name that cpu::Processor::named accepts.
  std::string Cpu = {};
  /// The optional passes to leave out, by the names that users know.
  std::vector<std::string> Disabled = {};
  /// The stage that the module is at, if it is not fresh from the front end.
  std::string From = {};
  /// Whether the executable gets the probes that `--find-nan` needs.
  bool Probes = false;
  /// See `Program.origin`.
  std::string Origin = {};
};

/// Adds every dialect that the pipeline uses, and the rules attached to them.
void registerDialects(mlir::DialectRegistry &Registry);

/// Lowers \p Module in place and returns the bytes of an object file that
/// defines abi::ImageSymbol. Failures are reported as diagnostics.
mlir::FailureOr<std::string> compileToObject(mlir::ModuleOp Module,
                                             const CompileOptions &Options);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_COMPILE_H
