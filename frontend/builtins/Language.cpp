/// \file
/// Built-ins that act at compile time only: lists and checks.

#include "frontend/builtins/Builtin.h"
#include "frontend/builtins/Requirements.h"
#include "frontend/syntax/Limits.h"
#include "frontend/values/Printing.h"

using namespace mlir;

namespace ingot::frontend {

static Object range(BuiltinCall &C) {
  bool HasStart = !C[1].isNone();
  auto Bounded = [](const Argument &Given) {
    return Given.asIntegerIn(-(int64_t{1} << 61), int64_t{1} << 61);
  };
  int64_t Start = HasStart ? Bounded(C[0]) : 0;
  int64_t Stop = Bounded(HasStart ? C[1] : Argument(C[0].Value, C[0].Where));
  int64_t Step = Bounded(C[2].valueOr(int64_t{1}));
  if (Step == 0)
    fail(C[2].Where, "a range's step cannot be 0");
  // One item too many is enough for makeList to refuse.
  std::vector<Object> Items(std::clamp<int64_t>(
      llvm::divideCeilSigned(Stop - Start, Step), 0, limits::ListItems + 1));
  for (int64_t I : llvm::seq<int64_t>(std::ssize(Items)))
    Items[I] = Start + I * Step;
  return C.E.makeList(std::move(Items), C.Where);
}

static Object length(BuiltinCall &C) {
  if (Value Tensor = C[0].Value.tensor(); Tensor && nn::rankOf(Tensor) > 0)
    return nn::shapeOf(Tensor).front();
  return static_cast<int64_t>(C[0].asList().size());
}

static Object getField(BuiltinCall &C) {
  const Object *Found = C[0].asRecord().find(C[1].asString());
  return Found ? *Found : C[2].Value;
}

static Object isRecord(BuiltinCall &C) {
  return C[0].Value.record() != nullptr;
}

static Object toInteger(BuiltinCall &C) {
  if (C[0].Value.is<int64_t>() || C[0].Value.is<bool>())
    return C[0].Value.integer();
  double Number = C[0].asNumber();
  if (std::abs(Number) >= 0x1p63)
    fail(C.Where, "the result does not fit in a 64-bit integer");
  return static_cast<int64_t>(Number);
}

static Object isTensor(BuiltinCall &C) { return C[0].Value.is<Value>(); }

static Object isList(BuiltinCall &C) { return C[0].Value.list() != nullptr; }

static Object isFloat(BuiltinCall &C) {
  Value Tensor = C[0].Value.tensor();
  return Tensor ? !nn::elementOf(Tensor).isInteger() : C[0].Value.is<double>();
}

static Object isInteger(BuiltinCall &C) { return C[0].Value.is<int64_t>(); }

static Object isString(BuiltinCall &C) { return C[0].Value.is<Text>(); }

static Object describeValue(BuiltinCall &C) {
  return C.E.makeText(describe(C[0].Value), C.Where);
}

static Object error(BuiltinCall &C) {
  throw ModelError(C.Where, C[0].asString());
}

static Object assertTrue(BuiltinCall &C) {
  if (!C[0].asBool())
    throw ModelError(C.Where,
                     C[1].isNone() ? "this assertion fails" : C[1].asString());
  return {};
}

static Object requireTrue(BuiltinCall &C) {
  require(C.E, {C[0].Value, C.Where, C[0].Name}, C[1].asList());
  return {};
}

std::vector<Builtin> getLanguageBuiltins() {
  return {
      /// (start, stop = none, step = 1): A list of integers. `range(n)` is
      /// `range(0, n)`.
      {"range", {"start", "stop", "step"}, 1, range},
      /// (x): The length of a list, or of a tensor's first axis.
      {"len", {"x"}, 1, length},
      /// (record, field, default = none): The value of that field or, if it
      /// lacks one, `default`.
      {"get", {"record", "field", "default"}, 2, getField, {}, /*IsHint=*/true},
      /// (x): Rounds toward 0.
      {"int", {"x"}, 1, toInteger},
      /// (x): Whether it is a tensor.
      {"is_tensor", {"x"}, 1, isTensor},
      /// (x): Whether it is a list.
      {"is_list", {"x"}, 1, isList},
      /// (x): Whether it is a record.
      {"is_record", {"x"}, 1, isRecord},
      /// (x): Whether it is a float, or a tensor of floats.
      {"is_float", {"x"}, 1, isFloat},
      {"_is_integer", {"x"}, 1, isInteger},
      {"_is_string", {"x"}, 1, isString},
      /// (x): A phrase for a message, such as `a tensor f32[4, 3]`.
      {"describe", {"x"}, 1, describeValue},
      /// (message): Stops the compiler, and points at the line and the calls
      /// that led to it.
      {"error", {"message"}, 1, error},
      /// (condition, message = none): An `error` unless the condition holds.
      {"assert", {"condition", "message"}, 1, assertTrue},
      {"_require", {"condition", "message"}, 2, requireTrue},
  };
}

} // namespace ingot::frontend
