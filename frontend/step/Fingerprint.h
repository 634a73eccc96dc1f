/// \file
/// Hashes of what a model computes, by which a checkpoint knows its model.

#ifndef INGOT_FRONTEND_STEP_FINGERPRINT_H
#define INGOT_FRONTEND_STEP_FINGERPRINT_H

#include "frontend/elaborate/Elaborator.h"

namespace ingot::frontend {

/// Hashes each value of a growing block by the ops that compute it. Locations,
/// the order of the ops and pinned precision have no part, and the hashes are
/// the same in every process.
class GraphHasher {
public:
  explicit GraphHasher(mlir::Block &Graph) : Graph(Graph) {}

  /// Has \p V stand for \p Name, whatever computes it. Comes before any hash().
  void abstract(mlir::Value V, llvm::StringRef Name);
  uint64_t hash(mlir::Value V);
  /// Of \p V as the next value of the global \p Symbol.
  uint64_t hashWrite(llvm::StringRef Symbol, mlir::Value V);
  /// Of \p Op without its operands.
  uint64_t hashAlone(mlir::Operation *Op);

private:
  uint64_t hash(mlir::Attribute Any);

  mlir::Block &Graph;
  mlir::Operation *LastVisited = nullptr;
  llvm::DenseMap<mlir::Value, uint64_t> Values;
  llvm::DenseMap<mlir::Attribute, uint64_t> Attributes;
};

/// By part, as in `Program.fingerprint`.
using Fingerprint = std::map<std::string, uint64_t>;

/// Adds the loss and its layers. It runs the model again, for a number of rows
/// that does not depend on how the batch is split.
void addModel(Fingerprint &Parts, const Compilation &Shared);

void declareFingerprint(mlir::OpBuilder &B, mlir::Location Loc,
                        const Fingerprint &Parts);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_STEP_FINGERPRINT_H
