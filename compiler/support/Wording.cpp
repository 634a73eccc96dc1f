#include "compiler/support/Wording.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using llvm::formatv;

namespace ingot {

/// Three digits of \p Amount, in the largest unit that leaves it at least 1.
static std::string scale(double Amount, double Step,
                         ArrayRef<const char *> Units) {
  for (; Units.size() > 1 && Amount >= Step; Units = Units.drop_front())
    Amount /= Step;
  const char *Format = Amount < 10 ? "{0:F2} {1}" : "{0:F1} {1}";
  return formatv(Amount < 100 ? Format : "{0:F0} {1}", Amount, Units.front());
}

std::string formatBytes(int64_t Bytes) {
  if (Bytes < 1024)
    return formatv("{0} B", Bytes);
  return scale(static_cast<double>(Bytes), 1024,
               {"B", "KiB", "MiB", "GiB", "TiB", "PiB"});
}

std::string formatBudget(int64_t Bytes) {
  bool Small = Bytes < 64 << 20;
  return formatv("{0} {1}", llvm::divideCeil(Bytes, Small ? 1 << 10 : 1 << 20),
                 Small ? "KiB" : "MiB");
}

std::string formatCount(double Count) {
  if (Count < 1e6)
    return formatv("{0:N}", static_cast<int64_t>(Count));
  return scale(Count / 1e6, 1000, {"M", "G", "T", "P", "E"});
}

std::string formatSeconds(double Seconds) {
  return scale(Seconds * 1e6, 1000, {"us", "ms", "s"});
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

StringRef layerOf(Location Loc) {
  auto Layer = Loc->findInstanceOf<NameLoc>();
  return Layer ? Layer.getName().strref() : "";
}

std::string lineOf(Location Loc) {
  auto Place = Loc->findInstanceOf<FileLineColLoc>();
  if (!Place)
    return "";
  return formatv("{0}:{1}:{2}", Place.getFilename().strref(), Place.getLine(),
                 Place.getColumn());
}

} // namespace ingot
