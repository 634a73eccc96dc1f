/// \file
/// How model files and messages write types and objects.

#ifndef INGOT_FRONTEND_ELABORATE_SPELLING_H
#define INGOT_FRONTEND_ELABORATE_SPELLING_H

#include "frontend/elaborate/Object.h"

namespace ingot::frontend {

/// \p Name is among ElementTypeNames.
mlir::Type getElementType(mlir::MLIRContext &Context, llvm::StringRef Name);

/// These spell things as a model file does.
std::string spellShape(llvm::ArrayRef<int64_t> Sizes);
std::string spellType(mlir::Type ElementOrTensor);
std::string spell(const Object &Value);
inline std::string spellShape(mlir::Value V) {
  return spellShape(nn::shapeOf(V));
}

/// A phrase for messages, such as "a tensor f32[2, 3]".
std::string describe(const Object &Value);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_ELABORATE_SPELLING_H
