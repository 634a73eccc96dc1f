#include "test/reference/Tensor.h"

#include <cstring>

using namespace mlir;

namespace ingot::reference {

void forEachIndex(ArrayRef<int64_t> Sizes,
                  function_ref<void(const Index &)> Visit) {
  Index Place(Sizes.size(), 0);
  for (int64_t Left = nn::countOf(Sizes); Left > 0; --Left) {
    Visit(Place);
    for (size_t Axis : llvm::reverse(llvm::seq(Sizes.size()))) {
      if (++Place[Axis] < Sizes[Axis])
        break;
      Place[Axis] = 0;
    }
  }
}

static APFloat toAPFloat(Type Element, double Value) {
  APFloat Result(Value);
  bool Inexact = false;
  Result.convert(cast<FloatType>(Element).getFloatSemantics(),
                 APFloat::rmNearestTiesToEven, &Inexact);
  return Result;
}

double roundTo(Type Element, double Value) {
  return toAPFloat(Element, Value).convertToDouble();
}

Tensor::Tensor(mlir::Type Type)
    : Type(cast<RankedTensorType>(Type)),
      Elements(this->Type.getNumElements()) {}

Tensor Tensor::decode(mlir::Type Type, ArrayRef<std::byte> Bytes) {
  Tensor Result(Type);
  int64_t Width = nn::bytesOf(Result.element());
  auto Float = dyn_cast<FloatType>(Result.element());
  for (auto [Position, Value] : llvm::enumerate(Result)) {
    uint64_t Bits = 0;
    std::memcpy(&Bits, &Bytes[Position * Width], Width);
    if (Float)
      Value.Real = APFloat(Float.getFloatSemantics(), APInt(8 * Width, Bits))
                       .convertToDouble();
    else // A boolean keeps its whole byte, so that a stray bit shows.
      Value.Integer =
          Width == 4 ? static_cast<int32_t>(Bits) : static_cast<int64_t>(Bits);
  }
  return Result;
}

std::vector<std::byte> Tensor::encode() const {
  int64_t Width = nn::bytesOf(element());
  std::vector<std::byte> Bytes(size() * Width);
  for (auto [Position, Value] : llvm::enumerate(Elements)) {
    uint64_t Bits =
        isFloat()
            ? toAPFloat(element(), Value.Real).bitcastToAPInt().getZExtValue()
            : Value.Integer;
    std::memcpy(&Bytes[Position * Width], &Bits, Width);
  }
  return Bytes;
}

void Tensor::narrow() {
  unsigned Bits = element().getIntOrFloatBitWidth();
  bool IsFloat = isFloat();
  for (Scalar &Value : Elements) {
    if (Bits == 16)
      Value.Real = roundTo(element(), Value.Real);
    else if (Bits == 8)
      Value.Integer = static_cast<uint8_t>(Value.Integer);
    else if (Bits == 32 && !IsFloat)
      Value.Integer = static_cast<int32_t>(Value.Integer);
  }
}

int64_t Tensor::positionOf(ArrayRef<int64_t> Place) const {
  int64_t Position = 0;
  for (auto [Coordinate, Size] : llvm::zip_equal(Place, shape())) {
    assert(Coordinate >= 0 && Coordinate < Size && "outside the tensor");
    Position = Position * Size + Coordinate;
  }
  return Position;
}

} // namespace ingot::reference
