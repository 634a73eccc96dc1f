/// \file
/// The settings of the `train` block.

#ifndef INGOT_FRONTEND_RECIPE_SETTINGS_H
#define INGOT_FRONTEND_RECIPE_SETTINGS_H

#include "frontend/elaborate/Elaborator.h"

namespace ingot::frontend {

/// Exactly one of these is set.
struct RunLength {
  std::optional<int64_t> Steps;
  std::optional<double> Epochs;
};

/// Evaluates settings in one elaborator, whose graph then holds any tensors
/// that they make.
class Settings {
public:
  Settings(const Program &Source, Elaborator &E) : Source(Source), E(E) {}

  int64_t readBatch();
  RunLength readLength();
  std::optional<int64_t> readNormGroup(int64_t Batch);
  /// An f32 scalar, or null.
  mlir::Value readClip();
  /// 1 less the decay that `ema` gives: an f32 scalar, or null.
  mlir::Value readAveragingRate();
  /// A lone optimizer is one group that matches all.
  OptimizerGroups readOptimizers();

  /// Null if the setting is left out.
  const ast::Expr *find(llvm::StringRef Name) const;
  /// `none` if it is.
  Argument read(llvm::StringRef Name);
  /// Any part of a setting, which messages call \p Name.
  Argument evaluate(const ast::Expr &Written, llvm::StringRef Name);
  /// Whether it is a name that the user has not declared.
  bool isBareWord(const ast::Expr &Written) const;
  /// A setting that is one of \p Words, with or without quotes.
  std::string readWord(llvm::StringRef Name,
                       llvm::ArrayRef<llvm::StringRef> Words);

private:
  Argument require(llvm::StringRef Name);

  const Program &Source;
  Elaborator &E;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_RECIPE_SETTINGS_H
