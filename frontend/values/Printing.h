/// \file
/// How model files and messages write types and objects.

#ifndef INGOT_FRONTEND_VALUES_PRINTING_H
#define INGOT_FRONTEND_VALUES_PRINTING_H

#include "frontend/values/Object.h"

namespace ingot::frontend {

/// \p Name is among ElementTypeNames.
mlir::Type getElementType(mlir::MLIRContext &Context, llvm::StringRef Name);

/// These print things as a model file does.
std::string printShape(llvm::ArrayRef<int64_t> Sizes);
std::string printType(mlir::Type ElementOrTensor);
std::string print(const Object &Value);
inline std::string printShape(mlir::Value V) {
  return printShape(nn::shapeOf(V));
}

/// A phrase for messages, such as "a tensor f32[2, 3]".
std::string describe(const Object &Value);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_VALUES_PRINTING_H
