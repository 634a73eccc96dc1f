/// \file
/// The part of a program that `--layer`, `--line` and `--kernel` name.

#ifndef INGOT_COMPILER_INSPECT_IR_FOCUS_H
#define INGOT_COMPILER_INSPECT_IR_FOCUS_H

#include "compiler/driver/Compile.h"
#include "compiler/support/Labels.h"

namespace ingot {

/// As the user gives them. An op must meet each that is not empty.
struct FocusFlags {
  /// A glob of layers, which hold those within them.
  std::string Layer;
  /// `N` in the model's own file, or `FILE:N`.
  std::string Line;
  std::string Kernel;

  bool empty() const { return Layer.empty() && Line.empty() && Kernel.empty(); }
};

/// Follows that part through the passes, by the ops' locations.
class Focus {
public:
  /// Fails if \p Module, at its first stage, has no such part. To find a kernel
  /// it runs the passes on a copy.
  static llvm::Expected<Focus> find(const FocusFlags &Flags,
                                    mlir::ModuleOp Module,
                                    const CompileOptions &Options);

  /// Of listUnits(), at any stage.
  std::vector<mlir::Operation *> select(mlir::ModuleOp Module) const;

private:
  llvm::Error findKernel(mlir::ModuleOp Module, const CompileOptions &Options);
  bool isNamed(mlir::Location Loc) const;
  bool becomesKernel(mlir::Operation *Op) const;

  FocusFlags Flags;
  std::string File;
  unsigned Line = 0;
  /// The locations of the kernel's ops in each call, and one by one: layer,
  /// place and phase.
  llvm::DenseSet<mlir::Attribute> Calls;
  llvm::DenseSet<std::tuple<llvm::StringRef, mlir::Attribute, unsigned>> Ops;
};

} // namespace ingot

#endif // INGOT_COMPILER_INSPECT_IR_FOCUS_H
