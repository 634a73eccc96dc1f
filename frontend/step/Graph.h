/// \file
/// Declares globals, and builds, copies and prunes the graphs of entries.

#ifndef INGOT_FRONTEND_STEP_GRAPH_H
#define INGOT_FRONTEND_STEP_GRAPH_H

#include "dialects/nn/Builder.h"
#include "mlir/IR/IRMapping.h"

namespace ingot::frontend {

void declareGlobal(mlir::OpBuilder &B, mlir::Location Loc, nn::Role Role,
                   llvm::StringRef Name, mlir::RankedTensorType Type);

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

/// The ops that compute \p Roots, nearest first. The search stops at the values
/// that \p Copies holds.
llvm::SmallVector<mlir::Operation *, 0>
findCone(mlir::ValueRange Roots, const mlir::IRMapping &Copies = {});

/// Copies the ops that compute \p Root, less what \p Copies already holds.
/// \p Check sees each op first, and may throw.
mlir::Value cloneCone(mlir::OpBuilder &B, mlir::Value Root,
                      mlir::IRMapping &Copies,
                      llvm::function_ref<void(mlir::Operation *)> Check);

/// The role whose prefix the symbol of \p Read has. Parameters and model state
/// have none.
std::optional<nn::Role> getPrefixedRole(nn::ReadOp Read);
/// The symbol without that prefix.
llvm::StringRef getTensorName(nn::ReadOp Read);

/// What a user would call the global that \p Read names.
std::string describeRead(nn::ReadOp Read);

void eraseDeadOps(mlir::Block &Graph);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_STEP_GRAPH_H
