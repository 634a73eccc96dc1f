/// \file
/// The forms that a program goes through, as `ingot ir` shows them.

#ifndef INGOT_COMPILER_INSPECT_IR_STAGES_H
#define INGOT_COMPILER_INSPECT_IR_STAGES_H

#include "compiler/driver/Pipeline.h"
#include "compiler/inspect/ir/Focus.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace ingot {

inline constexpr const char *LastStage = "assembly";

struct Stage {
  std::string Name, Summary;
  /// Whether `--disable` takes it.
  bool Optional = false;
};

/// The form that the program starts in, one after each pass, and assembly.
std::vector<Stage> listStages(const CompileOptions &Options);

struct StageView {
  bool Locations = false;
  /// If given, only this part is shown.
  std::optional<Focus> Part = std::nullopt;
};

llvm::Error printStage(mlir::ModuleOp Module, const CompileOptions &Options,
                       llvm::StringRef Name, const StageView &View,
                       llvm::raw_ostream &Out);
/// Prints how the stage \p Name differs from the one before.
llvm::Error printDiff(mlir::ModuleOp Module, const CompileOptions &Options,
                      llvm::StringRef Name, const StageView &View,
                      llvm::raw_ostream &Out);
/// Writes each stage to a numbered file in \p Folder.
llvm::Error dumpStages(mlir::ModuleOp Module, const CompileOptions &Options,
                       llvm::StringRef Folder, const StageView &View);
/// The stage that dumpStages would write to a file of this name, if any.
std::string guessStage(llvm::StringRef Path);

/// Prints what each stage took to make, and how many ops it has. \p Seconds is
/// what the first one took.
llvm::Error printTimings(mlir::ModuleOp Module, const CompileOptions &Options,
                         double Seconds, llvm::raw_ostream &Out);

} // namespace ingot

#endif // INGOT_COMPILER_INSPECT_IR_STAGES_H
