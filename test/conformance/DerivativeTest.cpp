/// \file
/// Every derivative rule against central differences. Both sides are
/// interpreted in f64, so only autodiff is under test.

#include "dialects/nn/Loops.h"
#include "test/conformance/Attention.h"
#include "test/conformance/Harness.h"

#include <gmock/gmock.h>

#include <set>

using namespace mlir;
using namespace ingot;
using namespace ingot::nn;
using namespace ingot::conformance;

namespace {

/// A parameter of f32, drawn from a range in which the function is smooth.
struct Parameter {
  Shape Sizes = {2, 3};
  double Low = -1, High = 1;
};

using Arguments = ArrayRef<Expr>;

struct Case {
  std::string Name;
  std::vector<Parameter> Parameters;
  std::function<Value(Graph &, Arguments)> Forward;
  /// Truncation errs by Step^2, and cancellation by 2^-53 / Step.
  double Step = 1e-5;
};

void PrintTo(const Case &C, std::ostream *OS) { *OS << C.Name; }

const Parameter Signed, Positive = {.Low = 0.3, .High = 2},
                        Wide = {{3, 5}, -4, 4};

template <typename OpT>
Case unary(const Parameter &Domain) {
  return {OpT::getOperationName().drop_front(3).str(),
          {Domain},
          [](Graph &, Arguments X) { return apply<OpT>(X[0]); }};
}

template <typename OpT>
Case binary(const Parameter &Lhs = Signed, const Parameter &Rhs = Signed) {
  return {OpT::getOperationName().drop_front(3).str(),
          {Lhs, Rhs},
          [](Graph &G, Arguments X) { return G.binary<OpT>(X[0], X[1]); }};
}

std::vector<Case> getElementwiseCases() {
  return {
      unary<NegOp>(Wide),
      unary<AbsOp>(Wide),
      unary<SignOp>(Wide),
      unary<FloorOp>(Wide),
      unary<SqrtOp>(Positive),
      unary<ExpOp>(Wide),
      unary<Expm1Op>(Wide),
      unary<LogOp>(Positive),
      unary<Log1pOp>({.Low = -0.7}),
      unary<SinOp>(Wide),
      unary<CosOp>(Wide),
      unary<TanhOp>(Wide),
      unary<ErfOp>({.Low = -2, .High = 2}),
      unary<SigmoidOp>(Wide),
      unary<ReluOp>(Wide),
      unary<CopyOp>(Wide),
      unary<BarrierOp>(Wide),
      binary<AddOp>(),
      binary<SubOp>(),
      binary<MulOp>(),
      binary<DivOp>(Signed, Positive),
      binary<FloorDivOp>(Wide, Wide),
      binary<ModOp>(Wide, Wide),
      binary<PowOp>(Positive, Signed),
      binary<MaximumOp>(Wide, Wide),
      binary<MinimumOp>(Wide, Wide),
      {"pow_of_a_negative_base",
       {Wide},
       [](Graph &G, Arguments X) { return G.binary<PowOp>(X[0], 3.0); }},
      {"maximum_of_equals",
       {Signed},
       [](Graph &G, Arguments X) { return G.binary<MaximumOp>(X[0], X[0]); }},
      {"select",
       {Wide, Wide},
       [](Graph &G, Arguments X) {
         return G.select(G.compare(Predicate::Lt, X[0], 0.0), X[0], X[1]);
       }},
      // From 1 to 2, a step of a quarter commutes with rounding to bf16.
      {"cast",
       {{.Low = 1.3, .High = 1.7}},
       [](Graph &G, Arguments X) { return G.toF32(G.convert(X[0], G.BF16)); },
       0.25},
      {"cast_through_integers", {Wide}, [](Graph &G, Arguments X) {
         return G.toF32(G.convert(X[0], G.I32)) * X[0];
       }}};
}

Case slice(const std::string &Name, int64_t Start, int64_t Size,
           int64_t Stride) {
  return {Name, {{{2, 9, 3}}}, [=](Graph &G, Arguments X) {
            return G.slice(X[0], 1, Start, Size, Stride);
          }};
}

std::vector<Case> getShapeCases() {
  const Parameter Cube = {{2, 3, 4}};
  return {
      {"reshape",
       {Cube},
       [](Graph &G, Arguments X) { return G.reshape(X[0], {4, 6}); }},
      {"broadcast",
       {{{1, 3, 1, 1}}},
       [](Graph &G, Arguments X) { return G.broadcast(X[0], {2, 3, 1, 4}); }},
      {"transpose",
       {Cube},
       [](Graph &G, Arguments X) { return G.transpose(X[0], {1, 2, 0}); }},
      slice("slice", 2, 4, 1),
      slice("slice_strided", 1, 3, 3),
      slice("slice_strided_to_the_end", 0, 3, 4),
      slice("slice_reversed", 8, 9, -1),
      slice("slice_reversed_and_strided", 7, 3, -3),
      {"slices_that_tile_or_overlap",
       {{{2, 6}}},
       [](Graph &G, Arguments X) {
         auto At = [&](int64_t Start) { return G.slice(X[0], 1, Start, 2); };
         return At(4) * At(0) + At(2) * At(1);
       }},
      {"concat",
       {{{2, 1, 3}}, {{2, 4, 3}}},
       [](Graph &G, Arguments X) { return G.concat({X[0], X[1], X[0]}, 1); }},
      {"gather",
       {Cube},
       [](Graph &G, Arguments X) {
         return G.make<GatherOp>(X[0], G.integers({2, 4}, G.I32, -1, 2));
       }},
      {"pick",
       {Cube},
       [](Graph &G, Arguments X) {
         return G.make<PickOp>(X[0], G.integers({2, 5}, G.I32, -1, 3));
       }},
      {"pick_grad",
       {{{2, 5, 4}}},
       [](Graph &G, Arguments X) {
         return G.make<PickGradOp>(typeOf(X[0]).clone({2, 3, 4}), X[0],
                                   G.integers({2, 5}, G.I32, -1, 3));
       }},
      {"scatter_add", {{{7, 3}}}, [](Graph &G, Arguments X) {
         return G.make<ScatterAddOp>(RankedTensorType::get({4, 3}, G.F32), X[0],
                                     G.integers({7}, G.I64, -1, 4));
       }}};
}

Case reduce(Reduction Kind) {
  return {"reduce_" + stringifyReduction(Kind).str(),
          {{{3, 2, 4}}},
          [=](Graph &G, Arguments X) { return G.reduce(Kind, X[0], {0, 2}); }};
}

Case normalize(const std::string &Name, bool Center) {
  return {Name, {Wide}, [=](Graph &G, Arguments X) {
            return NormalizeOp::create(G, X[0], G.getBoolAttr(Center),
                                       G.getF64FloatAttr(0.5))
                ->getResult(0);
          }};
}

Case attention(const std::string &Name, bool Causal, bool Masked) {
  return {Name,
          {{{2, 4, 2, 3}}, {{2, 5, 2, 3}}, {{2, 5, 2, 2}}},
          [=](Graph &G, Arguments X) {
            Value Mask = Masked ? G.coarse({2, 2, 4, 5}, G.Bool) : Value();
            return AttentionOp::create(
                       G, ValueRange{X[0], X[1], X[2]},
                       Scoring{.Causal = Causal, .Scale = 0.75, .Mask = Mask})
                ->getResult(0);
          }};
}

/// With a bias that has a gradient, or else the fused derivative.
Case changedAttention(const std::string &Name, bool TrainsBias) {
  const Parameter Heads = {{2, 5, 2, 3}};
  return {Name, {Heads, Heads, Heads, {{2, 1, 5}}}, [=](Graph &G, Arguments X) {
            Scoring Rule = drawChanges(G, {.Scale = 0.75}, {2, 2, 5, 5}, 1);
            Rule.Window = 3;
            if (TrainsBias)
              Rule.Bias = G.broadcast(X[3], {2, 2, 5, 5});
            return AttentionOp::create(G, ValueRange{X[0], X[1], X[2]}, Rule)
                ->getResult(0);
          }};
}

std::vector<Case> getReductionCases() {
  return {reduce(Reduction::Sum),
          reduce(Reduction::Max),
          reduce(Reduction::Min),
          {"reduce_max_of_equals",
           {Signed},
           [](Graph &G, Arguments X) {
             return G.reduce(Reduction::Max, G.concat({X[0], X[0]}, 1), 1);
           }},
          {"matmul",
           {{{2, 3, 4}}, {{2, 4, 5}}},
           [](Graph &G, Arguments X) { return G.matmul(X[0], X[1]); }},
          unary<SoftmaxOp>(Wide),
          unary<LogSoftmaxOp>(Wide),
          normalize("normalize", false),
          normalize("normalize_centered", true),
          {"cross_entropy",
           {{{2, 4, 3}, -4, 4}},
           [](Graph &G, Arguments X) {
             return G.make<CrossEntropyOp>(X[0],
                                           G.integers({2, 4}, G.I32, -1, 3));
           }},
          {"normalize_scale",
           {Wide},
           [](Graph &G, Arguments X) {
             return NormalizeOp::create(G, X[0], G.getBoolAttr(true),
                                        G.getF64FloatAttr(0.5))
                 .getScale();
           }},
          {"cumsum",
           {{{2, 5, 3}}},
           [](Graph &G, Arguments X) { return G.make<CumsumOp>(X[0], 1); }},
          {"experts",
           {{{5, 3}}, {{4, 3, 2}}},
           [](Graph &G, Arguments X) {
             return G.make<ExpertsOp>(X[0], X[1], G.integers(5, G.I32, -1, 2),
                                      Precision::F32);
           }},
          {"experts_grad",
           {{{5, 3}}, {{5, 2}}},
           [](Graph &G, Arguments X) {
             return G.make<ExpertsGradOp>(typeOf(X[0]).clone({4, 3, 2}), X[0],
                                          X[1], G.integers(5, G.I32, -1, 2),
                                          Precision::F32);
           }},
          {"custom_gradient",
           {Wide},
           [](Graph &G, Arguments X) {
             Expr Y = apply<ExpOp>(apply<DetachOp>(X[0]));
             Expr Incoming = G.make<IncomingOp>(Y, ValueRange{X[0]});
             return G.make<CustomGradientOp>(Y, Incoming, ValueRange{X[0]},
                                             ValueRange{Incoming * Y});
           }},
          changedAttention("attention_changed", false),
          changedAttention("attention_with_a_trained_bias", true),
          attention("attention", false, false),
          attention("attention_causal", true, false),
          attention("attention_causal_and_masked", true, true)};
}

/// With strides 2 and 1, paddings 1 and 2, dilations 1 and 2, and two groups.
template <typename OpT>
Case convolution(const Shape &From, const Shape &To) {
  return {OpT::getOperationName().drop_front(3).str(),
          {{From}, {{6, 2, 3, 2}}},
          [=](Graph &G, Arguments X) {
            return G.make<OpT>(typeOf(X[0]).clone(To), X[0], X[1], Shape{2, 1},
                               Shape{1, 2}, Shape{1, 2}, 2);
          }};
}

std::vector<Case> getWindowCases() {
  const Shape Input{1, 4, 3, 4}, Output{1, 2, 5, 6};
  return {convolution<ConvOp>(Input, Output),
          convolution<ConvInputGradOp>(Output, Input),
          {"patches",
           {{Input}},
           [](Graph &G, Arguments X) {
             return G.make<PatchesOp>(typeOf(X[0]).clone({1, 2, 5, 3, 2, 4}),
                                      X[0], Shape{2, 1}, Shape{1, 2},
                                      Shape{1, 2}, APFloat(0.5));
           }},
          {"conv_weight_grad",
           {{Input}, {Output}},
           [](Graph &G, Arguments X) {
             return G.make<ConvWeightGradOp>(typeOf(X[0]).clone({6, 2, 3, 2}),
                                             X[0], X[1], Shape{2, 1},
                                             Shape{1, 2}, Shape{1, 2}, 2);
           }},
          {"overlap_add",
           {{{1, 2, 5, 3, 2, 4}}},
           [=](Graph &G, Arguments X) {
             return G.make<OverlapAddOp>(typeOf(X[0]).clone(Input), X[0],
                                         Shape{2, 1}, Shape{1, 2}, Shape{1, 2});
           }},
          {"first_max", {{{2, 5, 3}}}, [](Graph &G, Arguments X) {
             return FirstMaxOp::create(G, X[0])->getResult(0);
           }}};
}

/// A recurrence, whose last state and stacked results both have gradients.
Case loop(const std::string &Name, bool Reverse, bool Lean) {
  return {Name, {{{2, 3}}, {{4, 2, 3}}, {{3, 3}}}, [=](Graph &G, Arguments X) {
            LoopBuilder Turn(G.getLoc(), 4, Reverse, Lean);
            Expr Old = Turn.carry(X[0]);
            Expr Next = apply<TanhOp>(Turn.matmul(Old, X[2]) + Turn.take(X[1]));
            Expr Each = Next * Old;
            Turn.setNext(Old, Next);
            Turn.stack(Each);
            Turn.finish(G);
            return G(Turn.getStacked(Each)) + Turn.getLast(Old);
          }};
}

std::vector<Case> getLoopCases() {
  return {loop("loop", false, false), loop("loop_reversed", true, false),
          loop("loop_lean", false, true)};
}

std::vector<Case> getDriverCases() {
  return {{"identity", {Signed}, [](Graph &, Arguments X) { return X[0]; }},
          {"unused_parameter",
           {Signed, Signed},
           [](Graph &, Arguments X) { return X[1] * X[1]; }},
          {"tied_weight", {{{5, 3}}}, [](Graph &G, Arguments X) {
             Expr Ids = G.integers({4}, G.I32, 0, 4);
             Expr Hidden = apply<TanhOp>(G.make<GatherOp>(X[0], Ids));
             return G.make<CrossEntropyOp>(G.matmul(Hidden, G.transpose(X[0])),
                                           Ids);
           }}};
}

std::vector<Case> getCases() {
  std::vector<Case> All;
  for (auto *Family : {getElementwiseCases, getShapeCases, getReductionCases,
                       getWindowCases, getLoopCases, getDriverCases})
    llvm::append_range(All, Family());
  return All;
}

SmallVector<Expr> addParameters(Graph &G, const Case &C) {
  SmallVector<Expr> Inputs;
  for (const Parameter &P : C.Parameters)
    Inputs.push_back(G.uniform(P.Sizes, G.F32, P.Low, P.High));
  return Inputs;
}

Graph::Differentiated differentiate(Graph &G, const Case &C) {
  auto Inputs = llvm::to_vector_of<Value>(addParameters(G, C));
  return G.differentiate(Inputs, [&](ValueRange Values) {
    return C.Forward(G, llvm::map_to_vector(Values, std::ref(G)));
  });
}

/// The case without nn.grad. Equal seeds give it the same inputs.
class Objective {
public:
  Objective(const Case &C, reference::Tensor Seed)
      : Inputs(addParameters(G, C)), Output(G.output(C.Forward(G, Inputs))),
        Seed(std::move(Seed)) {}

  /// The sum of its result times the seed, with one element of one input moved.
  double evaluate(size_t Input, int64_t Position, double Shift) const {
    reference::Globals Values = G.initialValues();
    Values.at(Graph::symbolOf(Inputs[Input]))[Position].Real += Shift;
    Values = interpret(G, Values);
    double Sum = 0;
    for (auto [Y, Weight] : llvm::zip_equal(Values.at(Output), Seed))
      Sum += Y.Real * Weight.Real;
    return Sum;
  }

private:
  Graph G;
  SmallVector<Expr> Inputs;
  std::string Output;
  reference::Tensor Seed;
};

using Derivative = testing::TestWithParam<Case>;

TEST_P(Derivative, MatchesCentralDifferences) {
  const Case &C = GetParam();
  Graph G;
  Graph::Differentiated Grad = differentiate(G, C);
  std::vector<std::string> Symbols;
  for (Value Gradient : Grad.Gradients)
    Symbols.push_back(G.output(Gradient));
  reference::Globals Results = interpret(G, G.initialValues());

  Objective F(C, Results.at(Graph::symbolOf(Grad.Seed)));
  for (auto [Input, Symbol] : llvm::enumerate(Symbols)) {
    for (auto [I, Got] : llvm::enumerate(Results.at(Symbol))) {
      double Slope =
          (F.evaluate(Input, I, C.Step) - F.evaluate(Input, I, -C.Step)) /
          (2 * C.Step);
      // The constants in a rule are f32.
      ASSERT_NEAR(Got.Real, Slope, 2 * Epsilon * std::max(1.0, std::abs(Slope)))
          << "element " << I << " of parameter " << Input;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Rules, Derivative, testing::ValuesIn(getCases()),
                         testing::PrintToStringParamName());

TEST(Derivatives, EveryRuleHasACase) {
  std::set<StringRef> Covered;
  for (const Case &C : getCases()) {
    Graph G;
    Operation *Grad = differentiate(G, C).Objective.getDefiningOp();
    Grad->walk([&](Operation *Op) {
      if (llvm::any_of(Op->getOperands(), llvm::IsaPred<BlockArgument>))
        Covered.insert(Op->getName().getStringRef());
    });
  }
  // Its gradient is by design not its slope; see DetachStopsTheGradient.
  Covered.insert(DetachOp::getOperationName());
  // It takes replicas, which test/batches has.
  Covered.insert(CollectiveOp::getOperationName());

  std::set<StringRef> Rules;
  for (RegisteredOperationName Op : getTestContext().getRegisteredOperations())
    if (Op.hasInterface<Differentiable>())
      Rules.insert(Op.getStringRef());
  EXPECT_FALSE(Rules.empty());
  for (StringRef Rule : Rules)
    EXPECT_TRUE(Covered.contains(Rule)) << Rule.str() << " has no case";
}

/// The slopes of an elementwise \p Forward at \p Points.
std::vector<double> getSlopes(ArrayRef<double> Points,
                              function_ref<Value(Expr)> Forward) {
  Graph G;
  Value X = G.tabulate(std::ssize(Points), G.F32,
                       [&](int64_t I) { return Points[I]; });
  Graph::Differentiated Grad =
      G.differentiate(X, [&](ValueRange In) { return Forward(G(In[0])); });
  std::string Symbol = G.output(G(Grad.Gradients[0]) / Grad.Seed);
  reference::Globals Results = interpret(G, G.initialValues());
  std::vector<double> Slopes;
  for (reference::Scalar Slope : Results.at(Symbol))
    Slopes.push_back(Slope.Real);
  return Slopes;
}

using testing::ElementsAre;

TEST(Derivatives, DetachStopsTheGradient) {
  EXPECT_THAT(getSlopes({2, 3}, [](Expr X) { return X * apply<DetachOp>(X); }),
              ElementsAre(2, 3));
}

TEST(Derivatives, KinksAndEdgesHavePyTorchsSlopes) {
  EXPECT_THAT(getSlopes({0}, apply<ReluOp>), ElementsAre(0));
  EXPECT_THAT(getSlopes({0}, apply<AbsOp>), ElementsAre(0));
  EXPECT_THAT(getSlopes({-1000, 1000}, apply<SigmoidOp>), ElementsAre(0, 0));
  auto With = [](auto Op, double Other) {
    return [=](Expr X) { return X.builder().binary<decltype(Op)>(X, Other); };
  };
  EXPECT_THAT(getSlopes({1}, With(MaximumOp(), 1)), ElementsAre(0.5));
  EXPECT_THAT(getSlopes({0}, With(PowOp(), 2)), ElementsAre(0));
  EXPECT_THAT(getSlopes({0}, With(PowOp(), 0)), ElementsAre(0));
}

} // namespace
