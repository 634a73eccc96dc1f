#include "frontend/values/Argument.h"

#include "frontend/syntax/Limits.h"
#include "frontend/values/Printing.h"

using namespace mlir;

namespace ingot::frontend {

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
  std::get<Text>(Value).markUsed();
  return std::get<Text>(Value);
}

const std::string &Argument::asString() const {
  if (asText().IsTemplate)
    failExpectedKnown(*this, "a string");
  return *asText().Characters;
}

// Redaction keeps a string's length, and treats equal pieces of the source
// alike. So only strings of one length can come to compare differently.
bool Argument::hasSameString(const Argument &Other) const {
  for (const Argument *Side : {this, &Other})
    if (std::get<Text>(Side->Value).IsTemplate)
      failExpectedKnown(*Side, "a string");
  const Text *Named = Value.getIf<Text>(), *Written = Other.Value.getIf<Text>();
  if (Named->Characters->size() != Written->Characters->size())
    return false;
  if (Where.text().find_first_of("\"'") == 0)
    std::swap(Named, Written);
  bool AreEqual = *Named->Characters == *Written->Characters;
  if (!AreEqual || Named->IsJoined || Written->IsJoined)
    Written->markUsed();
  if (!AreEqual && StringRef(*Written->Characters).contains('*'))
    Named->markUsed();
  return AreEqual;
}

ArrayRef<Object> Argument::asList() const {
  if (!Value.list())
    failExpected("a list");
  return Value.list()->Items;
}

const Record &Argument::asRecord() const {
  if (!Value.record())
    failExpected("a record");
  return *Value.record();
}

Object Argument::getField(StringRef Field, Span Where) const {
  if (const Object *Found = asRecord().find(Field))
    return *Found;
  SmallVector<StringRef> Known;
  for (const Text &Each : llvm::make_first_range(asRecord().Names))
    Known.push_back(*Each.Characters);
  fail(Where, "this record has no field '{0}'{1}", Field,
       suggest(Field, Known));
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
         printShape(Sizes));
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
           printShape(Sizes));
    Room /= Size;
  }
  if (Room == 0)
    fail(Where, "the shape {0} has more than 2**{1} elements",
         printShape(Sizes), llvm::Log2_64(limits::Elements));
}

} // namespace ingot::frontend
