#include "frontend/values/Printing.h"

#include "frontend/syntax/Diagnostics.h"
#include "frontend/syntax/Limits.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <array>
#include <charconv>

using namespace mlir;

namespace ingot::frontend {

Type getElementType(MLIRContext &Context, StringRef Name) {
  Builder B(&Context);
  return llvm::StringSwitch<Type>(Name)
      .Case("bool", B.getI1Type())
      .Case("u8", B.getIntegerType(8, /*isSigned=*/false))
      .Case("i32", B.getI32Type())
      .Case("i64", B.getI64Type())
      .Case("f16", B.getF16Type())
      .Case("bf16", B.getBF16Type())
      .Case("f32", B.getF32Type());
}

/// Leaves out the end of a list too long for any string.
template <typename T, typename PrintT>
static std::string printList(ArrayRef<T> Items, PrintT Print) {
  std::string Printed = "[";
  llvm::ListSeparator Comma;
  for (const T &Item : Items) {
    if (Printed.size() > limits::StringBytes)
      return Printed + ", ...]";
    Printed += StringRef(Comma);
    Printed += Print(Item);
  }
  return Printed + "]";
}

std::string printShape(ArrayRef<int64_t> Sizes) {
  return printList(Sizes, [](int64_t Size) { return std::to_string(Size); });
}

std::string printType(Type ElementOrTensor) {
  if (auto Tensor = dyn_cast<RankedTensorType>(ElementOrTensor))
    return printType(Tensor.getElementType()) + printShape(Tensor.getShape());
  if (ElementOrTensor.isInteger(1))
    return "bool";
  if (ElementOrTensor.isInteger(8))
    return "u8";
  return llvm::formatv("{0}", ElementOrTensor);
}

static std::string printReal(double Number) {
  std::array<char, 32> Buffer{};
  std::string Printed(Buffer.data(),
                      std::to_chars(Buffer.begin(), Buffer.end(), Number).ptr);
  return Printed.find_first_of(".en") == std::string::npos ? Printed + ".0"
                                                           : Printed;
}

std::string print(const Object &Value) {
  if (const auto *Truth = Value.getIf<bool>())
    return *Truth ? "true" : "false";
  if (Value.isNumber())
    return Value.is<double>() ? printReal(Value.real())
                              : std::to_string(Value.integer());
  if (const auto *String = Value.getIf<Text>())
    return '"' + *String->Characters + '"';
  if (const List *Items = Value.list())
    return printList(Items->Items, print);
  if (const auto *Element = Value.getIf<Type>())
    return printType(*Element);
  return Value.tensor() ? printType(Value.tensor().getType()) : describe(Value);
}

/// The option behind a scalar, if a short search finds one.
static StringRef findOption(Value Scalar, int Depth) {
  Operation *Op = Scalar.getDefiningOp();
  if (!Op || nn::rankOf(Scalar) != 0 || Depth == 0)
    return "";
  if (auto Read = dyn_cast<nn::ReadOp>(Op)) {
    StringRef Name = Read.getGlobal();
    return Name.consume_front(nn::GlobalOp::getSymbolFor(nn::Role::Option, ""))
               ? Name
               : "";
  }
  for (Value Operand : Op->getOperands())
    if (StringRef Name = findOption(Operand, Depth - 1); !Name.empty())
      return Name;
  return "";
}

/// An option is a tensor, which would surprise if it were not said.
static std::string describeTensor(Value Tensor) {
  constexpr int Depth = 6;
  std::string Phrase = "a tensor " + print(Tensor);
  if (StringRef Option = findOption(Tensor, Depth); !Option.empty())
    Phrase += (" from the option '" + Option + "'").str();
  return Phrase;
}

std::string describe(const Object &Value) {
  constexpr size_t LongestShown = 60;
  if (Value.isNone())
    return "none";
  if (Value.isNumber())
    return print(Value);
  if (const auto *String = Value.getIf<Text>())
    return String->IsTemplate ? "a string that holds an option"
                              : "the string " + print(Value);
  if (const List *Items = Value.list()) {
    std::string Printed = print(Value);
    return Printed.size() <= LongestShown
               ? "the list " + Printed
               : "a list of " + countNoun(Items->Items.size(), "item", "items");
  }
  if (Value.tensor())
    return describeTensor(Value.tensor());
  if (Value.is<Type>())
    return "the type " + print(Value);
  if (Value.isCallable())
    return "a function";
  if (Value.pointer<Reader>())
    return "a reader";
  if (Value.is<Attribute>())
    return "a holdout";
  return Value.record() ? "a record" : "an optimizer";
}

} // namespace ingot::frontend
