/// \file
/// The forms that a program goes through, as `ingot ir` shows them.

#ifndef INGOT_COMPILER_DRIVER_STAGES_H
#define INGOT_COMPILER_DRIVER_STAGES_H

#include "compiler/driver/Compile.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace ingot {

inline constexpr const char *FirstStage = "frontend", *LastStage = "assembly";

struct Stage {
  std::string Name, Summary;
  /// Whether `--disable` takes it.
  bool Optional = false;
};

/// The form that the program starts in, one after each pass, and assembly.
std::vector<Stage> listStages(const CompileOptions &Options);

using StagePrinter = llvm::function_ref<void(llvm::raw_ostream &)>;

/// Lowers \p Module up to the stage \p Last, one of listStages, and offers each
/// stage's name and text to \p Visit.
llvm::Error
visitStages(mlir::ModuleOp Module, const CompileOptions &Options,
            llvm::StringRef Last, bool Locations,
            llvm::function_ref<void(llvm::StringRef, StagePrinter)> Visit);

llvm::Error printStage(mlir::ModuleOp Module, const CompileOptions &Options,
                       llvm::StringRef Name, bool Locations,
                       llvm::raw_ostream &Out);
/// Prints how the stage \p Name differs from the one before.
llvm::Error printDiff(mlir::ModuleOp Module, const CompileOptions &Options,
                      llvm::StringRef Name, bool Locations,
                      llvm::raw_ostream &Out);
/// Writes each stage to a numbered file in \p Folder.
llvm::Error dumpStages(mlir::ModuleOp Module, const CompileOptions &Options,
                       llvm::StringRef Folder, bool Locations);
/// The stage that dumpStages would write to a file of this name, if any.
std::string guessStage(llvm::StringRef Path);

/// Prints what each stage took to make, and how many ops it has. \p Seconds is
/// what the first one took.
llvm::Error printTimings(mlir::ModuleOp Module, const CompileOptions &Options,
                         double Seconds, llvm::raw_ostream &Out);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_STAGES_H
