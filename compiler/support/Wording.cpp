#include "compiler/support/Wording.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using llvm::formatv;

namespace ingot {

std::string formatBudget(int64_t Bytes) {
  bool Small = Bytes < 64 << 20;
  return formatv("{0} {1}", llvm::divideCeil(Bytes, Small ? 1 << 10 : 1 << 20),
                 Small ? "KiB" : "MiB");
}

std::string formatCount(double Count) {
  if (Count < 1e6)
    return formatv("{0:N}", static_cast<int64_t>(Count));
  return abi::formatScaled(Count / 1e6, 1000,
                           std::array{"M", "G", "T", "P", "E"});
}

std::string formatSeconds(double Seconds) {
  return abi::formatScaled(Seconds * 1e6, 1000, std::array{"us", "ms", "s"});
}

std::string formatType(Type Tensor) {
  auto Shaped = cast<ShapedType>(Tensor);
  Type Element = Shaped.getElementType();
  std::string Name = formatv("{0}", Element);
  if (Element.isSignlessInteger(1))
    Name = "bool";
  else if (Element.isUnsignedInteger())
    Name = "u8";
  return formatv(
      "{0}[{1}]", Name,
      llvm::iterator_range(Shaped.getShape().begin(), Shaped.getShape().end()));
}

std::string formatNoun(int64_t Count, StringRef One, StringRef Many) {
  return formatv("{0} {1}", Count, Count == 1 ? One : Many);
}

std::string toText(StringRef Bytes) {
  return llvm::json::isUTF8(Bytes) ? Bytes.str() : llvm::json::fixUTF8(Bytes);
}

std::string lineOf(Location Loc) {
  auto Place = placeOf(Loc);
  if (!Place)
    return "";
  return formatv("{0}:{1}:{2}", Place.getFilename().strref(), Place.getLine(),
                 Place.getColumn());
}

} // namespace ingot
