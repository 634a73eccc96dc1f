#include "frontend/elaborate/Object.h"

#include "frontend/Limits.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <array>
#include <charconv>

using namespace mlir;

namespace ingot::frontend {

std::string Text::asTemplate() const {
  if (IsTemplate)
    return *Characters;
  std::string Escaped;
  for (char C : *Characters)
    Escaped.append(C == '{' || C == '}' ? 2 : 1, C);
  return Escaped;
}

Value Object::tensor() const {
  return is<Value>() ? std::get<Value>(*this) : Value();
}

const List *Object::list() const {
  const auto *Shared = getIf<std::shared_ptr<const List>>();
  return Shared ? Shared->get() : nullptr;
}

double Object::real() const {
  return is<double>() ? std::get<double>(*this)
                      : static_cast<double>(integer());
}

int64_t Object::integer() const {
  return is<bool>() ? static_cast<int64_t>(std::get<bool>(*this))
                    : std::get<int64_t>(*this);
}

void Argument::failExpected(const Twine &What) const {
  if (Name.empty())
    fail(Where, "expected {0}, but this is {1}", What.str(), describe(Value));
  fail(Where, "'{0}' must be {1}, but is {2}", Name, What.str(),
       describe(Value));
}

/// Says so when the fault is that \p Given is not known in time.
[[noreturn]] static void failExpectedKnown(const Argument &Given,
                                           StringRef What) {
  const auto *String = Given.Value.getIf<Text>();
  bool IsLate = Given.Value.tensor() || (String && String->IsTemplate);
  Given.failExpected(What + (IsLate ? " known at compile time" : ""));
}

bool Argument::asBool() const {
  if (!Value.is<bool>())
    failExpectedKnown(*this, "a boolean");
  return std::get<bool>(Value);
}

int64_t Argument::asInteger() const {
  if (!Value.is<int64_t>())
    failExpectedKnown(*this, "an integer");
  return Value.integer();
}

int64_t Argument::asIntegerIn(int64_t Least, int64_t Most) const {
  int64_t Number = asInteger();
  if (Number < Least || Number > Most)
    failExpected("from " + Twine(Least) + " to " + Twine(Most));
  return Number;
}

double Argument::asNumber() const {
  if (!Value.isNumber() || Value.is<bool>())
    failExpectedKnown(*this, "a number");
  return Value.real();
}

const Text &Argument::asText() const {
  if (!Value.is<Text>())
    failExpected("a string");
  return std::get<Text>(Value);
}

const std::string &Argument::asString() const {
  if (asText().IsTemplate)
    failExpectedKnown(*this, "a string");
  return *asText().Characters;
}

ArrayRef<Object> Argument::asList() const {
  if (!Value.list())
    failExpected("a list");
  return Value.list()->Items;
}

Type Argument::asType() const {
  if (!Value.is<Type>())
    failExpected("a type such as f32");
  return std::get<Type>(Value);
}

nn::Shape Argument::asIntegers() const {
  if (!Value.list())
    return {asInteger()};
  nn::Shape Numbers;
  for (const Object &Item : asList())
    Numbers.push_back(Argument(Item, Where).asInteger());
  return Numbers;
}

nn::Shape Argument::asShape() const {
  nn::Shape Sizes = asIntegers();
  checkShape(Sizes, Where);
  return Sizes;
}

int64_t Argument::asAxis(ArrayRef<int64_t> Sizes) const {
  int64_t Axis = asInteger(), Rank = std::ssize(Sizes);
  if (Axis < -Rank || Axis >= Rank)
    fail(Where, "there is no axis {0} in the shape {1}", Axis,
         spellShape(Sizes));
  return Axis < 0 ? Axis + Rank : Axis;
}

void checkShape(ArrayRef<int64_t> Sizes, Span Where) {
  if (Sizes.size() > limits::Rank)
    fail(Where, "a tensor may have at most {0} axes, but this has {1}",
         limits::Rank, Sizes.size());
  int64_t Room = limits::Elements;
  for (int64_t Size : Sizes) {
    if (Size < 1)
      fail(Where, "every size must be at least 1, but the shape is {0}",
           spellShape(Sizes));
    Room /= Size;
  }
  if (Room == 0)
    fail(Where, "the shape {0} has more than 2**{1} elements",
         spellShape(Sizes), llvm::Log2_64(limits::Elements));
}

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
template <typename T, typename SpellT>
static std::string spellList(ArrayRef<T> Items, SpellT Spell) {
  std::string Spelt = "[";
  llvm::ListSeparator Comma;
  for (const T &Item : Items) {
    if (Spelt.size() > limits::StringBytes)
      return Spelt + ", ...]";
    Spelt += StringRef(Comma);
    Spelt += Spell(Item);
  }
  return Spelt + "]";
}

std::string spellShape(ArrayRef<int64_t> Sizes) {
  return spellList(Sizes, [](int64_t Size) { return std::to_string(Size); });
}

std::string spellType(Type ElementOrTensor) {
  if (auto Tensor = dyn_cast<RankedTensorType>(ElementOrTensor))
    return spellType(Tensor.getElementType()) + spellShape(Tensor.getShape());
  if (ElementOrTensor.isInteger(1))
    return "bool";
  if (ElementOrTensor.isInteger(8))
    return "u8";
  return llvm::formatv("{0}", ElementOrTensor);
}

static std::string spellReal(double Number) {
  std::array<char, 32> Buffer{};
  std::string Spelt(Buffer.data(),
                    std::to_chars(Buffer.begin(), Buffer.end(), Number).ptr);
  return Spelt.find_first_of(".en") == std::string::npos ? Spelt + ".0" : Spelt;
}

std::string spell(const Object &Value) {
  if (const auto *Truth = Value.getIf<bool>())
    return *Truth ? "true" : "false";
  if (Value.isNumber())
    return Value.is<double>() ? spellReal(Value.real())
                              : std::to_string(Value.integer());
  if (const auto *String = Value.getIf<Text>())
    return '"' + *String->Characters + '"';
  if (const List *Items = Value.list())
    return spellList(ArrayRef(Items->Items), spell);
  if (const auto *Element = Value.getIf<Type>())
    return spellType(*Element);
  return Value.tensor() ? spellType(Value.tensor().getType()) : describe(Value);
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
  std::string Phrase = "a tensor " + spell(Tensor);
  if (StringRef Option = findOption(Tensor, Depth); !Option.empty())
    Phrase += (" from the option '" + Option + "'").str();
  return Phrase;
}

std::string describe(const Object &Value) {
  constexpr size_t LongestShown = 60;
  if (Value.isNone())
    return "none";
  if (Value.isNumber())
    return spell(Value);
  if (const auto *String = Value.getIf<Text>())
    return String->IsTemplate ? "a string that holds an option"
                              : "the string " + spell(Value);
  if (const List *Items = Value.list()) {
    std::string Spelt = spell(Value);
    return Spelt.size() <= LongestShown
               ? "the list " + Spelt
               : "a list of " + countNoun(Items->Items.size(), "item", "items");
  }
  if (Value.tensor())
    return describeTensor(Value.tensor());
  if (Value.is<Type>())
    return "the type " + spell(Value);
  if (Value.isCallable())
    return "a function";
  if (Value.pointer<Reader>())
    return "a reader";
  return Value.pointer<Optimizer>() ? "an optimizer"
                                    : "a set of optimizer groups";
}

} // namespace ingot::frontend
