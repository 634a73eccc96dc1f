/// \file
/// The values of the reference interpreter.

#ifndef INGOT_TEST_REFERENCE_TENSOR_H
#define INGOT_TEST_REFERENCE_TENSOR_H

#include "dialects/nn/Ops.h"

#include <cstddef>
#include <vector>

namespace ingot::reference {

/// A float lives in Real, and an integer or boolean in Integer.
struct Scalar {
  double Real = 0;
  int64_t Integer = 0;
};

/// A place in a tensor, with one coordinate for each axis.
using Index = nn::Shape;

/// Visits the places of a shape in row-major order.
void forEachIndex(llvm::ArrayRef<int64_t> Sizes,
                  llvm::function_ref<void(const Index &)> Visit);

/// The nearest value of the float type \p Element, with ties to even.
double roundTo(mlir::Type Element, double Value);

/// A dense, row-major tensor.
class Tensor {
public:
  Tensor() = default;
  /// All zeros.
  explicit Tensor(mlir::Type Type);

  /// Reads and writes the layout that compiled programs use.
  static Tensor decode(mlir::Type Type, llvm::ArrayRef<std::byte> Bytes);
  std::vector<std::byte> encode() const;

  mlir::RankedTensorType type() const { return Type; }
  mlir::Type element() const { return Type.getElementType(); }
  llvm::ArrayRef<int64_t> shape() const { return Type.getShape(); }
  int64_t size() const { return static_cast<int64_t>(Elements.size()); }
  bool isFloat() const { return llvm::isa<mlir::FloatType>(element()); }

  /// By row-major position.
  Scalar &operator[](int64_t Position) { return Elements[Position]; }
  const Scalar &operator[](int64_t Position) const {
    return Elements[Position];
  }
  Scalar &at(llvm::ArrayRef<int64_t> Place) {
    return Elements[positionOf(Place)];
  }
  const Scalar &at(llvm::ArrayRef<int64_t> Place) const {
    return Elements[positionOf(Place)];
  }
  auto begin() { return Elements.begin(); }
  auto end() { return Elements.end(); }
  auto begin() const { return Elements.begin(); }
  auto end() const { return Elements.end(); }

  /// Wraps integers and rounds 16-bit floats. An f32 keeps its 64 bits.
  void narrow();

private:
  int64_t positionOf(llvm::ArrayRef<int64_t> Place) const;

  mlir::RankedTensorType Type;
  std::vector<Scalar> Elements;
};

using Tensors = std::vector<Tensor>;

} // namespace ingot::reference

#endif // INGOT_TEST_REFERENCE_TENSOR_H
