/// \file
/// Every elementwise op and source in every type, on ordinary and extreme
/// values.

#include "test/conformance/Harness.h"

#include <cfloat>

using namespace mlir;
using namespace ingot;
using namespace ingot::nn;
using namespace ingot::conformance;
using reference::Scalar;

namespace {

constexpr Tolerance Function = {.Relative = FunctionError};

/// Zeros, ties, the ends of each type's range, and where exp leaves that of
/// f32.
std::vector<Scalar> getSpecialValues(Type Element) {
  std::vector<Scalar> Values;
  if (Element.isInteger(1))
    return {{.Integer = 0}, {.Integer = 1}};
  if (Element.isInteger()) {
    for (int64_t Size : std::initializer_list<int64_t>{
             0, 1, 2, 3, 7, 127, 128, 255, 256, 65520, (1 << 24) + 1, INT32_MAX,
             int64_t{1} << 31, int64_t{1} << 32, INT64_MAX})
      Values.insert(Values.end(), {{.Integer = Size}, {.Integer = -Size}});
    Values.push_back({.Integer = INT64_MIN});
    return Values;
  }
  for (double Size : std::initializer_list<double>{
           0,     1e-30,      1e-7,        1e-3, 0.1,     0.5,     1 - 0x1p-24,
           1,     1 + 0x1p-8, 1 + 0x3p-11, 2,    2.5,     3,       9,
           20,    80,         88.5,        89,   110,     255.5,   65504,
           65520, 0x1p31,     0x1p63,      1e30, FLT_MAX, INFINITY})
    Values.insert(Values.end(), {{.Real = Size}, {.Real = -Size}});
  Values.push_back({.Real = NAN});
  return Values;
}

Scalar drawOrdinaryValue(Graph &G, Type Element) {
  if (Element == G.Bool)
    return {.Integer = G.chance(0.5)};
  if (Element.isInteger())
    return {.Integer = G.drawInteger(-1000, 1000)};
  return {.Real = std::ldexp(G.drawReal(-1, 1), G.drawInteger(-6, 5))};
}

/// Two vectors that hold every pair of special values, then ordinary ones.
std::pair<Expr, Expr> makeOperands(Graph &G, Type Element) {
  std::vector<Scalar> Special = getSpecialValues(Element);
  int64_t Count = std::ssize(Special), Pairs = Count * Count;
  reference::Tensor A(RankedTensorType::get(Pairs + 2002, Element)), B = A;
  for (int64_t I : llvm::seq(A.size())) {
    A[I] = I < Pairs ? Special[I % Count] : drawOrdinaryValue(G, Element);
    B[I] = I < Pairs ? Special[I / Count] : drawOrdinaryValue(G, Element);
  }
  return {G.input(A), G.input(B)};
}

template <typename... OpTs>
void addUnary(Graph &G, ArrayRef<Type> Types, Tolerance Allowed) {
  for (Type Element : Types) {
    Expr X = makeOperands(G, Element).first;
    (G.output(apply<OpTs>(X), Allowed), ...);
  }
}

template <typename... OpTs>
void addBinary(Graph &G, ArrayRef<Type> Types, Tolerance Allowed) {
  for (Type Element : Types) {
    auto [A, B] = makeOperands(G, Element);
    (G.output(G.binary<OpTs>(A, B), Allowed), ...);
  }
}

TEST(Elementwise, ExactUnaryOps) {
  Graph G;
  addUnary<NegOp, AbsOp>(G, G.numberTypes(), Bitwise);
  addUnary<FloorOp, SqrtOp>(G, G.floatTypes(), Bitwise);
  addUnary<CopyOp, DetachOp, BarrierOp>(G, G.allTypes(), Bitwise);
  addUnary<SignOp>(G, G.numberTypes(), Exact);
  addUnary<ReluOp>(G, G.floatTypes(), Exact);
  addUnary<NotOp>(G, G.Bool, Exact);
  expectConforms(G);
}

TEST(Elementwise, Functions) {
  Graph G;
  addUnary<ExpOp, Expm1Op, LogOp, Log1pOp, SinOp, CosOp, TanhOp, ErfOp,
           SigmoidOp>(G, G.floatTypes(), Function);
  addBinary<PowOp>(G, G.floatTypes(), Function);
  expectConforms(G);
}

TEST(Elementwise, ArithmeticIsCorrectlyRounded) {
  Graph G;
  addBinary<AddOp, SubOp, MulOp>(G, G.numberTypes(), Bitwise);
  addBinary<DivOp>(G, G.floatTypes(), Bitwise);
  addBinary<MaximumOp, MinimumOp>(G, G.numberTypes(), Exact);
  addBinary<AndOp, OrOp>(G, G.Bool, Exact);
  expectConforms(G);
}

TEST(Elementwise, DividesAsPythonDoes) {
  Graph G;
  addBinary<ModOp>(G, G.numberTypes(), Exact);
  // A quotient takes three roundings, which show once it has over 22 bits.
  addBinary<FloorDivOp>(G, G.numberTypes(), {.Relative = 2});
  expectConforms(G);
}

TEST(Elementwise, ConstantOperandsChangeNothing) {
  Graph G;
  Expr X = G.uniform({67}, G.F32, 0.1, 3), Signed = G.uniform({67});
  for (double Power : {-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0}) {
    G.output(G.binary<PowOp>(X, Power), Function);
    G.output(G.binary<PowOp>(Signed, Power), Function);
  }
  for (Type Element : {G.I32, G.I64}) {
    Expr N = makeOperands(G, Element).first;
    for (double Divisor : {-3.0, -1.0, 0.0, 1.0, 8.0}) {
      G.output(G.binary<FloorDivOp>(N, Divisor));
      G.output(G.binary<ModOp>(N, Divisor));
    }
  }
  Expr Extreme = makeOperands(G, G.F32).first;
  G.output(Extreme * 0.0);
  G.output(G.binary<SubOp>(Extreme, Extreme));
  G.output(G.compare(Predicate::Eq, Extreme, Extreme));
  expectConforms(G);
}

TEST(Elementwise, CompareAndSelect) {
  Graph G;
  for (Type Element : G.allTypes()) {
    auto [A, B] = makeOperands(G, Element);
    for (Predicate Kind : {Predicate::Eq, Predicate::Ne, Predicate::Lt,
                           Predicate::Le, Predicate::Gt, Predicate::Ge})
      G.output(G.compare(Kind, A, B));
    G.output(G.select(G.coarse(shapeOf(A), G.Bool), A, B), Bitwise);
  }
  expectConforms(G);
}

TEST(Elementwise, CastsBetweenAllTypes) {
  Graph G;
  for (Type From : G.allTypes()) {
    Expr X = makeOperands(G, From).first;
    for (Type To : G.allTypes())
      G.output(G.convert(X, To), Bitwise);
  }
  expectConforms(G);
}

TEST(Elementwise, FusionKeepsEveryNarrowing) {
  Graph G;
  for (Type Narrow : {G.F16, G.BF16}) {
    G.output(G.toF32(G.convert(G.uniform({101}), Narrow)), Bitwise);
    Expr A = G.uniform({101}, Narrow), B = G.uniform({101}, Narrow);
    G.output(G.toF32((A * B + A) * B - A), Exact);
  }
  Expr Bytes = G.coarse({101}, G.U8);
  G.output(G.convert(Bytes * Bytes + 200.0, G.I32));
  expectVariantsConform(G);
}

TEST(Elementwise, AnyLength) {
  Graph G;
  for (int64_t Length : {1, 2, 3, 7, 8, 9, 15, 16, 17, 33, 127, 4099, 70001})
    G.output(G.coarse({Length}, G.F32) * G.coarse({Length}, G.F32) +
             G.toF32(G.coarse({Length}, G.U8)));
  G.output(-G.uniform({}));
  expectVariantsConform(G);
}

TEST(Sources, ConstantsDataAndIota) {
  Graph G;
  for (Type Element : G.allTypes()) {
    G.output(G.constant(-2.5, Element, {3, 7}));
    SmallVector<Attribute> Elements;
    for (int64_t I : llvm::seq<int64_t>(21))
      Elements.push_back(Element.isInteger()
                             ? Attribute(G.getIntegerAttr(
                                   Element, I % (Element == G.Bool ? 2 : 19)))
                             : G.getFloatAttr(Element, 0.3 * I - 2));
    Expr Data = G.make<DataOp>(DenseElementsAttr::get(
        RankedTensorType::get({3, 7}, Element), Elements));
    G.output(Data);
    G.output(G.transpose(Data));
  }
  G.output(G.integer(INT64_MIN + 1, G.I64, {5}));
  for (Type Element : {G.I32, G.I64}) {
    G.output(G.iota({}, Element));
    G.output(G.iota({3, 1, 1031}, Element));
    G.output(G.transpose(G.iota({5, 19}, Element)));
  }
  expectConforms(G);
}

TEST(Sources, RandomNumbersArePhilox) {
  // The radius is at most 5.8, and the angle, up to 2 pi, errs by an Epsilon
  // of itself.
  constexpr Tolerance Normal = {.Relative = 2 * FunctionError, .Absolute = 37};
  Graph G;
  // The second run of counters carries into the high word.
  for (int64_t Offset : {int64_t{0}, (int64_t{1} << 32) - 5}) {
    auto Draw = [&](Distribution Kind, Sizes Shape) {
      return G.make<RandomOp>(RankedTensorType::get(Shape, G.F32), Kind,
                              G.coarse({}, G.I64), G.coarse({}, G.I32),
                              G.coarse({}, G.I64), G.scalar(Offset, G.I64));
    };
    G.output(Draw(Distribution::Uniform, {}));
    G.output(Draw(Distribution::Uniform, {7, 1031}));
    G.output(G.transpose(Draw(Distribution::Uniform, {5, 19})));
    G.output(Draw(Distribution::Normal, {7, 1031}), Normal);
  }
  expectConforms(G);
}

} // namespace
