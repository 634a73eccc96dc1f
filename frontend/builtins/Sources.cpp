/// \file
/// Functions that make a tensor out of no other: constants and random numbers.

#include "frontend/builtins/Builtin.h"
#include "frontend/builtins/Conversion.h"
#include "frontend/builtins/Operators.h"
#include "frontend/builtins/Requirements.h"
#include "frontend/syntax/Limits.h"
#include "frontend/values/Printing.h"
#include "runtime/abi/Names.h"
#include "llvm/Support/xxhash.h"

#include <cmath>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

static Type getTypeOr(const Argument &Given, Type Default) {
  return Given.isNone() ? Default : Given.asType();
}

static Object tensor(BuiltinCall &C) {
  return toTensor(C.E, C[0], getTypeOr(C[1], {}));
}

static Object arange(BuiltinCall &C) {
  bool HasStart = !C[1].isNone();
  Argument Start = HasStart ? C[0] : C[0].with(int64_t{0});
  Argument Stop = HasStart ? C[1] : Argument(C[0].Value, C[0].Where),
           Step = C[2];
  double First = Start.asNumber(), Extent = Stop.asNumber() - First;
  double Count = std::ceil(Extent / Step.asNumber());
  if (std::isnan(Count) || Count < 1 || Count > limits::Elements)
    fail(C.Where,
         "the range from {0} to {1} in steps of {2} is empty or too long",
         print(Start.Value), print(Stop.Value), print(Step.Value));

  auto Size = static_cast<int64_t>(Count);
  bool IsReal = Start.Value.is<double>() || Stop.Value.is<double>() ||
                Step.Value.is<double>();
  Type Element = IsReal ? Type(C.B.getF32Type()) : C.B.getI64Type();
  Expr Places = C.B.convert(
      C.B.iota(Size,
               IsReal ? getIndexTypeFor(Size, C.B.getContext()) : Element),
      Element);
  Expr Scaled = Places * toTensor(C.E, Step, Element);
  return C.B.convert(Scaled + toTensor(C.E, Start, Element),
                     getTypeOr(C[3], Element));
}

/// The shape given, or else that of the tensor being declared.
static Shape getGeneratedShape(BuiltinCall &C, const Argument &Given) {
  if (!Given.isNone())
    return Given.asShape();
  if (!C.E.initialization())
    fail(C.Where, "'{0}' needs a shape outside an initializer", C.Name);
  return Shape(C.E.initialization()->Tensor->Type.getShape());
}

template <int Number>
static Object fill(BuiltinCall &C) {
  Initialization *Declared = C[0].isNone() ? C.E.initialization() : nullptr;
  Type Element =
      getTypeOr(C[1], Declared ? Declared->Tensor->Type.getElementType()
                               : C.B.getF32Type());
  return C.B.integer(Number, Element, getGeneratedShape(C, C[0]));
}

template <int Number>
static Object fillLike(BuiltinCall &C) {
  Value Like = toTensor(C.E, C[0]);
  int64_t Stride = C.E.batchAxis().get(Like).Stride;
  Value Result =
      C.B.integer(Number, getTypeOr(C[1], elementOf(Like)), shapeOf(Like));
  C.E.batchAxis().assume(Result, Stride);
  return Result;
}

/// An initializer's stream is a hash of its tensor's path, so that no other
/// layer changes its values. Any other is numbered in the order of training.
static uint32_t chooseStream(Environment &E) {
  Registry &Known = E.registry();
  Initialization *Declared = E.initialization();
  if (!Declared)
    return Known.RandomStreams.try_emplace(E.site(), Known.RandomStreams.size())
        .first->second;
  std::string Key =
      llvm::formatv("{0}#{1}", Declared->Tensor->symbol(), Declared->Draws++);
  auto Stream = static_cast<uint32_t>(llvm::xxh3_64bits(Key));
  while (!Known.InitializerStreams.insert(Stream).second)
    ++Stream;
  return Stream;
}

static Value draw(BuiltinCall &C, Distribution Kind, ArrayRef<int64_t> Sizes) {
  C.E.requirePurpose({Purpose::Model, Purpose::Optimizer}, "random numbers",
                     C.Where);
  nn::Builder &B = C.B;
  Type I64 = B.getI64Type();
  Value Seed = C.E.readControl(abi::control::Seed);
  Value Stream = B.make<DataOp>(DenseElementsAttr::get(
      RankedTensorType::get({}, B.getI32Type()), APInt(32, chooseStream(C.E))));
  // Initializers draw from a batch that no run has.
  Value Draw = C.E.initialization()
                   ? B.integer(-1, I64)
                   : C.E.readControl(abi::control::BatchNumber);
  // Each turn of a loop has room for the largest tensor.
  Value Turn = C.E.initialization() ? Value() : C.E.countTurns();
  Value Offset =
      Turn ? B(Turn) * B.integer(limits::Elements, I64) : B.integer(0, I64);
  return B.make<RandomOp>(RankedTensorType::get(Sizes, B.getF32Type()), Kind,
                          Seed, Stream, Draw, Offset);
}

/// Draws sample by sample, so that a part of the batch draws one run of them.
template <Distribution Kind>
static Object drawLike(BuiltinCall &C) {
  Value Like = toTensor(C.E, C[0]);
  FlatAxis Samples = C.E.batchAxis().axisOf(Like);
  if (C.E.initialization())
    Samples.Stride = 0;
  Value Noise;
  if (Shape View = Samples.Stride ? getView(Like, Samples) : Shape{1};
      View[0] == 1) {
    Noise = draw(C, Kind, shapeOf(Like));
  } else {
    Noise = draw(C, Kind, {View[1], View[0], View[2]});
    Noise = C.B.reshape(C.B.transpose(Noise, {1, 0, 2}), shapeOf(Like));
  }
  C.E.batchAxis().assume(Noise, Samples.Stride);
  Type Element = elementOf(Like);
  if (!isHalf(Element))
    return Noise;
  if (Kind == Distribution::Uniform) {
    // Any draw above the last 16-bit number below 1 might round up to 1.
    auto Digits =
        static_cast<int>(cast<FloatType>(Element).getFPMantissaWidth());
    Noise = C.B.binary<MinimumOp>(Noise, 1 - std::ldexp(1.0, -Digits));
  }
  return C.B.convert(Noise, Element);
}

/// `Noise * Scale + Shift`.
static Object stretch(BuiltinCall &C, Value Noise, const Argument &Scale,
                      const Argument &Shift) {
  Object Scaled = applyBinary(C.E, ast::Operator::Multiply, {Noise, C.Where},
                              Scale, C.Where);
  return applyBinary(C.E, ast::Operator::Add, {Scaled, C.Where}, Shift,
                     C.Where);
}

static Object normal(BuiltinCall &C) {
  if (C[0].Value.isNumber() || C[0].Value.tensor())
    requireRange(C.E, C[0], {{ast::Operator::GreaterEqual, 0}}, "at least 0");
  if (C[0].Value.isNumber() && C[0].Value.real() == 0 && !C[1].isNone())
    fail(C[0].Where, "the first argument of 'normal' is the standard "
                     "deviation; write normal(std, mean)");
  return stretch(C, draw(C, Distribution::Normal, getGeneratedShape(C, C[2])),
                 C[0], C[1].valueOr(0.0));
}

/// `uniform(a)` is `uniform(-a, a)`.
static Object uniform(BuiltinCall &C) {
  Argument Low = C[0].valueOr(0.0), High = C[1].valueOr(1.0);
  if (!C[0].isNone() && C[1].isNone()) {
    High = C[0];
    Low.Value = applyUnary(C.E, ast::Operator::Negate, High);
  }
  Object Width = applyBinary(C.E, ast::Operator::Subtract, High, Low, C.Where);
  require(
      C.E,
      {applyBinary(C.E, ast::Operator::LessEqual, Low, High, C.Where), C.Where},
      {C.E.makeText("'low' is ", C.Where), Low.Value,
       C.E.makeText(", which is above 'high', ", C.Where), High.Value});
  return stretch(C, draw(C, Distribution::Uniform, getGeneratedShape(C, C[2])),
                 High.with(Width), Low);
}

std::vector<Builtin> getSourceBuiltins() {
  return {
      /// (x, dtype = none): From a number or nested lists. Integers become
      /// `i64`, other numbers `f32`.
      {"tensor", {"x", "dtype"}, 1, tensor},
      /// (start, stop = none, step = 1, dtype = none): Evenly spaced values.
      /// `arange(n)` is `arange(0, n)`.
      {"arange", {"start", "stop", "step", "dtype"}, 1, arange, {{"step", 1}}},
      /// (shape = none, dtype = f32): In an initializer, `shape` defaults to
      /// the declared one, as it does for `ones`, `normal` and `uniform`.
      {"zeros", {"shape", "dtype"}, 0, fill<0>},
      /// (shape = none, dtype = f32): All ones.
      {"ones", {"shape", "dtype"}, 0, fill<1>},
      /// (x, dtype = none): Zeros in the shape of `x`.
      {"zeros_like", {"x", "dtype"}, 1, fillLike<0>},
      /// (x, dtype = none): Ones in the shape of `x`.
      {"ones_like", {"x", "dtype"}, 1, fillLike<1>},
      /// (std = 1, mean = 0, shape = none): Normal draws.
      {"normal", {"std", "mean", "shape"}, 0, normal, {{"std", 1.0}}},
      /// (low = 0, high = 1, shape = none): Uniform draws. `uniform(a)` is
      /// `uniform(-a, a)`.
      {"uniform", {"low", "high", "shape"}, 0, uniform},
      /// (x): Uniform in [0, 1), drawn anew for each step and sample.
      {"rand_like", {"x"}, 1, drawLike<Distribution::Uniform>},
      /// (x): The same, but standard normal.
      {"randn_like", {"x"}, 1, drawLike<Distribution::Normal>},
  };
}

} // namespace ingot::frontend
