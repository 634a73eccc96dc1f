/// \file
/// Builds and copies the graphs of entries.

#ifndef INGOT_COMPILER_TRAINING_STEP_GRAPH_H
#define INGOT_COMPILER_TRAINING_STEP_GRAPH_H

#include "dialects/nn/Builder.h"
#include "dialects/nn/Slices.h"
#include "frontend/Model.h"
#include "mlir/IR/IRMapping.h"

namespace ingot::step {

// A step is built from what the front end has found.
using namespace frontend;

/// Appends a new entry to a module, and then ops to that entry.
class EntryBuilder : public nn::Builder {
public:
  EntryBuilder(mlir::ModuleOp Module, mlir::Location Loc, nn::EntryKind Kind,
               int64_t Rows = 0);
  /// Resumes at the end of an entry.
  explicit EntryBuilder(nn::EntryOp Existing);

  nn::EntryOp entry() const { return Entry; }

  nn::Expr read(llvm::StringRef Symbol, mlir::Type Tensor);
  nn::Expr readScalar(nn::Role Role, llvm::StringRef Name, mlir::Type Element);
  void write(llvm::StringRef Symbol, mlir::Value Next, mlir::Value Guard = {});
  void report(llvm::StringRef Name, mlir::Value Next);

private:
  nn::EntryOp Entry;
};

/// Copies the ops that compute \p Root, less what \p Copies already holds.
/// \p Check sees each op first, and may throw.
mlir::Value
cloneBackwardSlice(mlir::OpBuilder &B, mlir::Value Root,
                   mlir::IRMapping &Copies,
                   llvm::function_ref<void(mlir::Operation *)> Check);

/// The symbol without that prefix.
llvm::StringRef getTensorName(nn::ReadOp Read);

/// What a user would call the global that \p Read names.
std::string describeRead(nn::ReadOp Read);

} // namespace ingot::step

#endif // INGOT_COMPILER_TRAINING_STEP_GRAPH_H
