#include "test/conformance/RandomGraph.h"

#include "test/conformance/Attention.h"

#include <numeric>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::conformance {
namespace {

constexpr int64_t MaxElements = 40000;
constexpr int MaxSteps = 12;

/// Each step, forward or backward, errs by about as much as one function, and
/// independently of the others.
const Tolerance Accumulated = {.OfLargest =
                                   sumError(2 * MaxSteps) * FunctionError};

class Grower {
public:
  /// A graph that will be differentiated must be \p Smooth: rounding could put
  /// a value on either side of a kink.
  Grower(Graph &G, bool Smooth) : G(G), Smooth(Smooth) {}

  void grow();

private:
  int64_t drawExtent(int64_t Limit);
  Shape drawShape();
  int64_t drawAxis(Value X) { return G.drawInteger(0, rankOf(X) - 1); }
  Expr fresh(Sizes Shape);
  Expr pick();
  Expr pickLike(Expr X);

  Expr unary(Expr X);
  Expr binary(Expr X);
  Expr select(Expr X);
  Expr transpose(Expr X);
  Expr reshape(Expr X);
  Expr slice(Expr X);
  Expr concat(Expr X);
  Expr lookUp(Expr X);
  Expr reduce(Expr X);
  Expr rows(Expr X);
  Expr matmul(Expr X);
  Expr attend(Expr X);
  Expr accumulate(Expr X);
  Expr reorder(Expr X);
  Expr route(Expr X);

  void addSteps(int Count);
  void addGradients(int Steps);
  void addOverwrites();

  Graph &G;
  bool Smooth;
  /// The values so far, all of f32 and of rank 1 or more.
  std::vector<Expr> Pool;
  /// The inputs of f32.
  std::vector<Expr> Reads;
};

} // namespace

int64_t Grower::drawExtent(int64_t Limit) {
  auto Extent = G.drawFrom<int64_t>(
      {1, 2, 3, 5, 7, 8, 12, 13, 16, 17, 24, 31, 33, 48, 64, 67, 131, 257});
  return Extent <= std::max<int64_t>(Limit, 1) ? Extent : drawExtent(Limit);
}

Shape Grower::drawShape() {
  Shape Result;
  for (int64_t Left = G.drawInteger(1, 4); Left > 0; --Left) {
    int64_t Limit = MaxElements / countOf(Result);
    bool Square = !Result.empty() && Result[0] <= Limit && G.chance(0.25);
    Result.insert(Result.begin(), Square ? Result[0] : drawExtent(Limit));
  }
  return Result;
}

Expr Grower::fresh(Sizes Shape) {
  if (G.chance(0.15))
    return G.toF32(G.uniform(Shape, G.chance(0.5) ? G.F16 : G.BF16));
  if (G.chance(0.05))
    return G.toF32(G.coarse(Shape, G.U8)) / 255.0;
  return Reads.emplace_back(G.uniform(Shape));
}

Expr Grower::pick() { return G.chance(0.6) ? Pool.back() : G.drawFrom(Pool); }

/// Another value that broadcasts to the shape of \p X.
Expr Grower::pickLike(Expr X) {
  std::vector<Expr> Fitting;
  for (Expr Other : Pool)
    if (Other != X &&
        broadcastShapes(shapeOf(X), shapeOf(Other)) == Shape(shapeOf(X)))
      Fitting.push_back(Other);
  if (!Fitting.empty() && G.chance(0.7))
    return G.drawFrom(Fitting);
  Shape Sizes(shapeOf(X));
  for (int64_t &Size : Sizes)
    Size = G.chance(0.3) ? 1 : Size;
  return fresh(Sizes);
}

Expr Grower::unary(Expr X) {
  switch (G.drawInteger(0, Smooth ? 5 : 7)) {
  case 0:
    return apply<TanhOp>(X);
  case 1:
    return X * apply<SigmoidOp>(X);
  case 2:
    return apply<ExpOp>(-(X * X));
  case 3:
    return apply<LogOp>(X * X + 1.0);
  case 4:
    return apply<ErfOp>(X);
  case 5:
    return 0.5 - X;
  case 6:
    return apply<ReluOp>(X);
  default:
    return apply<AbsOp>(X);
  }
}

Expr Grower::binary(Expr X) {
  Expr Y = pickLike(X);
  switch (G.drawInteger(0, Smooth ? 3 : 4)) {
  case 0:
    return (X + Y) * 0.625;
  case 1:
    return Y * 0.5 - X;
  case 2:
    return X * apply<TanhOp>(Y);
  case 3:
    return X / apply<SqrtOp>(Y * Y + 1.0);
  default:
    return G.binary<MaximumOp>(X, Y);
  }
}

/// Conditions come from exact values only.
Expr Grower::select(Expr X) {
  Expr Other = pickLike(X);
  if (G.chance(0.5))
    return G.select(G.coarse(shapeOf(X).take_back(), G.Bool), X, Other);
  Expr Key = G.coarse({}, G.I64);
  Expr Noise = G.make<RandomOp>(X.getType(), Distribution::Uniform, Key,
                                G.integer(Pool.size(), G.I32), Key, Key);
  return G.select(G.compare(Predicate::Lt, Noise, 0.75), X, Other);
}

Expr Grower::transpose(Expr X) {
  auto Axes = llvm::to_vector(llvm::seq(rankOf(X)));
  for (int64_t Axis : llvm::seq(rankOf(X)))
    std::swap(Axes[Axis], Axes[G.drawInteger(0, Axis)]);
  return G.transpose(X, Axes);
}

Expr Grower::reshape(Expr X) {
  Shape To;
  int64_t Left = countOf(X);
  for (int64_t Axes = G.drawInteger(0, 3); Axes > 0; --Axes) {
    To.push_back(std::gcd(Left, drawExtent(Left)));
    Left /= To.back();
  }
  To.insert(To.begin() + G.drawInteger(0, std::ssize(To)), Left);
  return G.reshape(X, To);
}

Expr Grower::slice(Expr X) {
  int64_t Axis = drawAxis(X), Extent = shapeOf(X)[Axis];
  auto Stride = G.drawFrom<int64_t>({1, 1, 1, 2, -1, -3});
  int64_t Margin = G.drawInteger(0, Extent / 3);
  int64_t Most = (Extent - Margin - 1) / std::abs(Stride) + 1;
  return G.slice(X, Axis, Stride > 0 ? Margin : Extent - 1 - Margin,
                 G.drawInteger((Most + 1) / 2, Most), Stride);
}

Expr Grower::concat(Expr X) {
  if (2 * countOf(X) > MaxElements)
    return slice(X);
  int64_t Axis = drawAxis(X);
  if (G.chance(0.3))
    return G.pad(X, Axis, 1, G.drawInteger(0, 1), 0.25);
  return G.concat({G.broadcast(pickLike(X), shapeOf(X)), X}, Axis);
}

Expr Grower::lookUp(Expr X) {
  Shape Table(shapeOf(X));
  int64_t Rows = Table[0], Others = drawExtent(MaxElements * Rows / countOf(X));
  if (G.chance(0.6))
    return G.make<GatherOp>(X, G.integers(Others, G.I32, -1, Rows));
  Table[0] = Others;
  return G.make<ScatterAddOp>(typeOf(X).clone(Table), X,
                              G.integers(Rows, G.I64, -1, Others)) /
         static_cast<double>(llvm::divideCeil(Rows, Others));
}

Expr Grower::reduce(Expr X) {
  Shape Axes;
  int64_t Certain = drawAxis(X);
  for (int64_t Axis : llvm::seq(rankOf(X)))
    if (Axis == Certain || G.chance(0.25))
      Axes.push_back(Axis);
  Reduction Kind =
      Smooth || G.chance(0.6)
          ? Reduction::Sum
          : G.drawFrom<Reduction>({Reduction::Max, Reduction::Min});
  Expr Reduced = G.reduce(Kind, X, Axes);
  if (Kind == Reduction::Sum)
    Reduced = Reduced / (static_cast<double>(countOf(X)) / countOf(Reduced));
  if (rankOf(Reduced) > 0 && G.chance(0.3))
    return Reduced;
  Pool.push_back(G.unsqueeze(Reduced, Axes));
  return X - Pool.back() * 0.5;
}

Expr Grower::rows(Expr X) {
  int64_t Length = shapeOf(X).back();
  double Bias = std::log(Length);
  switch (G.drawInteger(0, 3)) {
  case 0:
    return apply<SoftmaxOp>(X) * std::sqrt(Length);
  case 1:
    return apply<LogSoftmaxOp>(X) + Bias;
  case 2: {
    Expr Labels = G.integers(shapeOf(X).drop_back(), G.I32, 0, Length - 1);
    return G.unsqueeze(G.make<CrossEntropyOp>(X, Labels), rankOf(X) - 1) - Bias;
  }
  default:
    return G(NormalizeOp::create(G, X, G.getBoolAttr(G.chance(0.5)),
                                 G.getF64FloatAttr(0.5))
                 ->getResult(0));
  }
}

Expr Grower::matmul(Expr X) {
  int64_t K = shapeOf(X).back(), Rows = countOf(X) / K;
  if (rankOf(X) >= 2 && G.chance(0.3)) {
    Expr Y = G.broadcast(pickLike(X), shapeOf(X));
    int64_t M = shapeOf(X).drop_back().back();
    return M <= K ? G.matmul(X, G.transpose(Y)) / static_cast<double>(K)
                  : G.matmul(G.transpose(X), Y) / static_cast<double>(M);
  }
  int64_t N = drawExtent(MaxElements / std::max(Rows, K));
  Expr Weights = G.chance(0.5) ? fresh({K, N}) : G.transpose(fresh({N, K}));
  return G.matmul(X, Weights) / std::sqrt(std::max(K, N));
}

Expr Grower::attend(Expr X) {
  Shape Sizes(shapeOf(X));
  while (Sizes.size() < 4)
    Sizes.insert(Sizes.size() == 2 ? Sizes.end() - 1 : Sizes.begin(), 1);
  if (countOf(X) * Sizes[1] > 100 * MaxElements || Sizes[1] > 300)
    return rows(X);
  auto Operand = [&] {
    return G.reshape(G.broadcast(pickLike(X), shapeOf(X)), Sizes);
  };
  Expr Key = Operand(), Values = Operand();
  Scoring Rule = drawChanges(G, {G.chance(0.5), 1.0 / Sizes[3]},
                             {Sizes[0], Sizes[2], Sizes[1], Sizes[1]}, 0.25);
  auto Op = AttentionOp::create(G, ValueRange{G.reshape(X, Sizes), Key, Values},
                                Rule);
  return G.reshape(Op->getResult(0), shapeOf(X));
}

Expr Grower::accumulate(Expr X) {
  int64_t Axis = drawAxis(X);
  return G.make<CumsumOp>(X, Axis) / static_cast<double>(shapeOf(X)[Axis]);
}

/// The order comes from exact values, with many ties.
Expr Grower::reorder(Expr X) {
  int64_t Length = shapeOf(X).back();
  Expr Rows = G.reshape(X, {countOf(X) / Length, Length});
  Expr Order = G.make<ArgsortOp>(
      G.coarse(shapeOf(Rows), G.F32),
      G.chance(0.5) ? Length : G.drawInteger(1, Length), G.chance(0.5));
  Expr Picked = G.make<PickOp>(Rows, Order);
  return G.chance(0.5) ? Picked
                       : G.make<PickGradOp>(Rows.getType(), Picked, Order);
}

Expr Grower::route(Expr X) {
  int64_t K = shapeOf(X).back(), Rows = countOf(X) / K,
          Experts = G.drawInteger(1, 5);
  int64_t N = drawExtent(MaxElements / std::max(Rows, K * Experts));
  Expr Weights = G.chance(0.5) ? fresh({Experts, K, N})
                               : G.transpose(fresh({Experts, N, K}));
  return G.make<ExpertsOp>(G.reshape(X, {Rows, K}), Weights,
                           G.integers(Rows, G.I32, -1, Experts),
                           Precision::F32) /
         std::sqrt(std::max(K, N));
}

void Grower::addSteps(int Count) {
  using Step = Expr (Grower::*)(Expr);
  const std::vector<Step> Steps = {
      &Grower::unary,     &Grower::unary,   &Grower::binary,
      &Grower::binary,    &Grower::binary,  &Grower::select,
      &Grower::transpose, &Grower::reshape, &Grower::slice,
      &Grower::concat,    &Grower::lookUp,  &Grower::reduce,
      &Grower::reduce,    &Grower::rows,    &Grower::matmul,
      &Grower::matmul,    &Grower::attend,  &Grower::accumulate,
      &Grower::reorder,   &Grower::route};
  while (Count-- > 0) {
    Step Next = G.drawFrom(Steps);
    Pool.push_back((this->*Next)(pick()));
  }
}

void Grower::addGradients(int Steps) {
  Expr Last = Pool.back(), Other = pickLike(Last);
  Graph::Differentiated Grad =
      G.differentiate({Other, Last}, [&](ValueRange Parameters) {
        Grower Inner(G, /*Smooth=*/true);
        Inner.Pool = {G(Parameters[0]), G(Parameters[1])};
        Inner.Pool.push_back(Inner.binary(Inner.Pool.back()));
        Inner.addSteps(Steps - 1);
        return Inner.Pool.back();
      });
  Pool.push_back(G(Grad.Objective));
  for (Value Gradient : Grad.Gradients)
    Pool.push_back(G(Gradient));
}

void Grower::addOverwrites() {
  // By index, since a new value may need new inputs.
  for (size_t I : llvm::seq(Reads.size())) {
    Expr Old = Reads[I];
    if (G.chance(0.4))
      continue;
    std::vector<Expr> Choices = {G.reshape(transpose(Old), shapeOf(Old)),
                                 Old - pickLike(Old) * 0.5};
    for (Expr Other : llvm::concat<Expr>(Pool, Reads))
      if (Other.getType() == Old.getType() && Other != Old)
        Choices.push_back(Other);
    Value Guard = G.chance(0.4) ? G.coarse({}, G.Bool) : Value();
    G.overwrite(Old, G.drawFrom(Choices), Accumulated, Guard);
  }
}

void Grower::grow() {
  Pool.push_back(fresh(drawShape()));
  int Steps = static_cast<int>(G.drawInteger(MaxSteps / 2, MaxSteps));
  if (G.chance(0.4)) {
    addSteps(1);
    addGradients(Steps / 2);
    addSteps(2);
  } else {
    addSteps(Steps);
  }
  for (Expr V : Pool)
    if (V.use_empty() || G.chance(0.15))
      G.output(G.chance(0.1) ? G.convert(V, G.BF16) : V, Accumulated);
  addOverwrites();
}

void growRandomGraph(Graph &G) { Grower(G, /*Smooth=*/false).grow(); }

} // namespace ingot::conformance
