/// \file
/// Pins the interpreter to answers that are known without it.

#include "test/reference/Interpreter.h"
#include "test/reference/Philox.h"

#include "mlir/Parser/Parser.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numbers>

using namespace mlir;
using namespace ingot;
using namespace ingot::reference;
using testing::ElementsAre;

namespace {

class Interpreter : public testing::Test {
protected:
  Interpreter() { Context.loadDialect<nn::NNDialect>(); }

  /// Runs the module's entry from zeros.
  Globals runModule(StringRef Text) {
    OwningOpRef<ModuleOp> Module = parseSourceString<ModuleOp>(Text, &Context);
    if (!Module)
      throw std::invalid_argument("the test's module is invalid");
    Globals Zeros;
    for (auto Global : Module->getOps<nn::GlobalOp>())
      Zeros[Global.getSymName().str()] = Tensor(Global.getType());
    return run(*Module->getOps<nn::EntryOp>().begin(), Zeros);
  }

  /// The elements of the `%r` that \p Ops define, of type `tensor<Type>`.
  std::vector<double> compute(const std::string &Type, const std::string &Ops) {
    std::string Suffix = " : tensor<" + Type + ">\n";
    return numbersOf(runModule("nn.global state @r" + Suffix +
                               "nn.entry train {\n" + Ops +
                               "\nnn.write @r = %r" + Suffix + "}")
                         .at("r"));
  }

  std::vector<double> binary(const std::string &Op, const std::string &Type,
                             const std::string &A, const std::string &B) {
    std::string Suffix = " : tensor<" + Type + ">\n";
    return compute(Type, "%a = nn.data dense<" + A + ">" + Suffix +
                             "%b = nn.data dense<" + B + ">" + Suffix +
                             "%r = nn." + Op + " %a, %b" + Suffix);
  }

  std::vector<double> convert(const std::string &Values,
                              const std::string &From, const std::string &To) {
    return compute(To, "%a = nn.data dense<" + Values + "> : tensor<" + From +
                           ">\n%r = nn.cast %a : (tensor<" + From +
                           ">) -> tensor<" + To + ">");
  }

  static std::vector<double> numbersOf(const Tensor &Values) {
    std::vector<double> Numbers;
    for (Scalar Value : Values)
      Numbers.push_back(Value.Real + static_cast<double>(Value.Integer));
    return Numbers;
  }

  MLIRContext Context{MLIRContext::Threading::DISABLED};
};

auto near(const std::vector<double> &Want) {
  return testing::Pointwise(testing::DoubleNear(1e-12), Want);
}

TEST(Philox, MatchesTheKnownAnswersOfRandom123) {
  EXPECT_THAT(philox({0, 0, 0, 0}, {0, 0}),
              ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(philox({~0U, ~0U, ~0U, ~0U}, {~0U, ~0U}),
              ElementsAre(0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd));
  EXPECT_THAT(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
                     {0xa4093822, 0x299f31d0}),
              ElementsAre(0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1));
}

TEST_F(Interpreter, RandomLaysOutItsKeyAndCounter) {
  std::vector<double> Drawn = compute("2xf32", R"(
    %seed = nn.data dense<0x299f31d0a4093822> : tensor<i64>
    %stream = nn.data dense<0x13198a2e> : tensor<i32>
    %draw = nn.data dense<0x03707344> : tensor<i64>
    %offset = nn.data dense<0x85a308d3243f6a87> : tensor<i64>
    %r = nn.random uniform %seed, %stream, %draw, %offset
        : tensor<i64>, tensor<i32>, tensor<i64>, tensor<i64> -> tensor<2xf32>)");
  EXPECT_EQ(Drawn[1], 0xd16cfe * 0x1p-24);
}

TEST_F(Interpreter, DividesAsPythonDoes) {
  std::string A = "[7, -7, 7, -7, 7, -2147483648]", B = "[2, 2, -2, -2, 0, -1]";
  EXPECT_THAT(binary("floor_div", "6xi32", A, B),
              ElementsAre(3, -4, -4, 3, 0, INT32_MIN));
  EXPECT_THAT(binary("mod", "6xi32", A, B), ElementsAre(1, 1, -1, -1, 0, 0));
  // The f32 nearest to a tenth is above it.
  EXPECT_THAT(binary("floor_div", "2xf32", "[-5.5, 1.0]", "[2.0, 0.1]"),
              ElementsAre(-3, 9));
  EXPECT_THAT(binary("mod", "2xf32", "[-5.5, 5.5]", "[2.0, -2.0]"),
              ElementsAre(0.5, -0.5));
}

TEST_F(Interpreter, NarrowsEveryTypeButF32) {
  EXPECT_THAT(binary("sub", "ui8", "1", "2"), ElementsAre(255));
  EXPECT_THAT(binary("mul", "i32", "65536", "32768"), ElementsAre(INT32_MIN));
  EXPECT_THAT(binary("add", "2xbf16", "256.0", "[1.0, 3.0]"),
              ElementsAre(256, 260));
  EXPECT_THAT(binary("add", "f32", "16777216.0", "1.0"), ElementsAre(16777217));
}

TEST_F(Interpreter, CastsSaturateFloatsAndWrapIntegers) {
  EXPECT_THAT(convert("[-1.9, 1.9, 300.0, 0x7FC00000]", "4xf32", "4xui8"),
              ElementsAre(0, 1, 255, 0));
  EXPECT_THAT(convert("[-1, 256]", "2xi32", "2xui8"), ElementsAre(255, 0));
  EXPECT_THAT(convert("[0, 256]", "2xi32", "2xi1"), ElementsAre(0, 1));
}

TEST_F(Interpreter, RearrangesAndMultiplies) {
  EXPECT_THAT(compute("2x2xf32", R"(
    %a = nn.data dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
    %t = nn.transpose %a [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
    %b = nn.slice %t axis 0 start 2 size 3 stride -1
        : (tensor<3x2xf32>) -> tensor<3x2xf32>
    %r = nn.matmul %a, %b : (tensor<2x3xf32>, tensor<3x2xf32>) -> tensor<2x2xf32>)"),
              ElementsAre(10, 28, 28, 73));
}

TEST_F(Interpreter, EvaluatesRowComposites) {
  std::string Row = "%x = nn.data dense<[1.0, 5.0]> : tensor<2xf32>\n";
  EXPECT_THAT(compute("2xf32", Row + "%r = nn.softmax %x : tensor<2xf32>"),
              near({1 / (1 + std::exp(4)), 1 / (1 + std::exp(-4))}));
  EXPECT_THAT(compute("2xf32", Row + R"(
    %r, %scale = nn.normalize %x {center = true, epsilon = 12.0}
        : (tensor<2xf32>) -> (tensor<2xf32>, tensor<f32>))"),
              near({-0.5, 0.5}));
  EXPECT_THAT(compute("2xi64", R"(
    %x = nn.data dense<[[1.0, 2.0, 2.0], [9.0, 0x7FC00000, 0x7FC00000]]>
        : tensor<2x3xf32>
    %r = nn.argmax %x : (tensor<2x3xf32>) -> tensor<2xi64>)"),
              ElementsAre(1, 1));
}

TEST_F(Interpreter, AttendsToEarlierUnmaskedKeys) {
  // The three queries see no key, the first two, and the last two.
  double High = std::numbers::e / (1 + std::numbers::e);
  EXPECT_THAT(compute("1x3x1x1xf32", R"(
    %q = nn.constant dense<2.0> : tensor<1x3x1x1xf32>
    %k = nn.data dense<[[[[1.0]], [[2.0]], [[3.0]]]]> : tensor<1x3x1x1xf32>
    %m = nn.data dense<[[[[0, 1, 1], [1, 1, 1], [0, 1, 1]]]]> : tensor<1x1x3x3xi1>
    %r, %total = nn.attention %q, %k, %k mask %m {causal = true, scale = 0.5}
        : (tensor<1x3x1x1xf32>, tensor<1x3x1x1xf32>, tensor<1x3x1x1xf32>,
           tensor<1x1x3x3xi1>) -> (tensor<1x3x1x1xf32>, tensor<1x1x3xf32>))"),
              near({0, 1 + High, 2 + High}));
}

TEST_F(Interpreter, WritesTogetherAtTheEndUnlessGuarded) {
  Globals After = runModule(R"(
    !t = tensor<i32>
    nn.global state @a : !t
    nn.global state @b : !t
    nn.global state @c : !t
    nn.routine map @twice {
    ^bb0(%x: !t):
      %y = nn.add %x, %x : !t
      nn.yield %y : !t
    }
    nn.entry train {
      %one = nn.constant dense<1> : !t
      %two = nn.call @twice(%one) : (!t) -> !t
      nn.write @a = %two : !t
      %old = nn.read @a : !t
      %less = nn.fusion map(%old, %one) {
      ^bb0(%x: !t, %y: !t):
        %z = nn.sub %x, %y : !t
        nn.yield %z : !t
      } : (!t, !t) -> !t
      nn.write @b = %less : !t
      %no = nn.constant dense<false> : tensor<i1>
      nn.write @c = %one if %no : !t, tensor<i1>
    })");
  EXPECT_THAT(numbersOf(After.at("a")), ElementsAre(2));
  EXPECT_THAT(numbersOf(After.at("b")), ElementsAre(-1));
  EXPECT_THAT(numbersOf(After.at("c")), ElementsAre(0));
}

} // namespace
