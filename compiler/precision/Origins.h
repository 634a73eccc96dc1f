/// \file
/// What each value of a forward pass is made from, which decides whether it may
/// be rounded.

#ifndef INGOT_COMPILER_PRECISION_ORIGINS_H
#define INGOT_COMPILER_PRECISION_ORIGINS_H

#include "dialects/nn/Ops.h"

namespace ingot {

struct Origin {
  /// It is a smooth function of a parameter, trained or frozen.
  bool Learned = false;
  /// It depends on an input or on random numbers.
  bool Varies = false;
  /// It holds indices or counts that vary, or a function of those.
  bool Counted = false;
  /// It already bears the rounding of a matmul that is lowered.
  bool Rounded = false;
  /// It may hold a constant beyond the range of f16, as an additive mask does.
  bool Huge = false;

  bool isActivation() const { return Learned && Varies; }
};

class Origins {
public:
  Origins(nn::EntryOp Entry, const mlir::SymbolTable &Globals);

  Origin operator[](mlir::Value V) const { return Known.lookup(V); }

  /// Why the matmul or attention \p Op must multiply in f32, or else empty.
  llvm::StringRef whyExact(mlir::Operation *Op) const;
  /// Whether \p Op is a matmul or an attention that takes the lower precision.
  bool isLowered(mlir::Operation *Op) const;

private:
  void visit(mlir::Block &Graph, const mlir::SymbolTable &Globals);
  void visit(nn::LoopOp Loop, const mlir::SymbolTable &Globals);
  Origin derive(mlir::Operation *Op, mlir::Value Result) const;

  llvm::DenseMap<mlir::Value, Origin> Known;
};

} // namespace ingot

#endif // INGOT_COMPILER_PRECISION_ORIGINS_H
