/// \file
/// Shows that the comparison behind every other test can fail.

#include "test/conformance/Harness.h"

#include <gtest/gtest-spi.h>

using namespace mlir;
using namespace ingot;
using namespace ingot::conformance;

namespace {

bool accepts(Type Element, double Got, double Want, Tolerance Allowed) {
  reference::Tensor A(RankedTensorType::get({2}, Element)), B = A;
  A[1] = {.Real = Got};
  B[1] = {.Real = Want};
  return !findMismatch(A, B, Allowed);
}

TEST(Tolerance, AcceptsItsBoundAndNoMore) {
  Graph G;
  EXPECT_TRUE(accepts(G.F32, 1, 1 + Epsilon / 4, Exact));
  EXPECT_FALSE(accepts(G.F32, 1, 1 + Epsilon, Exact));
  EXPECT_TRUE(accepts(G.F32, 4 + 8 * Epsilon, 4, {.Relative = 2}));
  EXPECT_FALSE(accepts(G.F32, 4 + 12 * Epsilon, 4, {.Relative = 2}));
  EXPECT_TRUE(accepts(G.BF16, 1 + 0x1p-7, 1, {.Relative = 1}));
  EXPECT_FALSE(accepts(G.BF16, 1 + 0x1p-6, 1, {.Relative = 1}));
  EXPECT_FALSE(accepts(G.BF16, 1 + 0x1p-7, 1, Exact));
}

TEST(Tolerance, ExactMeansRoundedAsTheInterpreterDoes) {
  Graph G;
  for (Type Element : G.floatTypes()) {
    for (int Exponent : llvm::seq(-152, 130)) {
      // Ties in each type, and values that round up to the next power of two.
      for (double Fraction : {1 + 0x1p-8, 1 + 0x3p-11, -1 - 0x1p-24,
                              2 - 0x1p-11, 2 - 0x1p-24, G.drawReal(-2, 2)}) {
        double Want = std::ldexp(Fraction, Exponent);
        EXPECT_TRUE(
            accepts(Element, reference::roundTo(Element, Want), Want, Bitwise))
            << Want;
      }
    }
  }
}

TEST(Tolerance, SpecialValuesMustMatch) {
  Graph G;
  Tolerance Loose = {.Relative = 1e9, .Absolute = 1e9, .OfLargest = 1e9};
  EXPECT_TRUE(accepts(G.F32, NAN, NAN, Exact));
  EXPECT_FALSE(accepts(G.F32, NAN, 1, Loose));
  EXPECT_FALSE(accepts(G.F32, 1, NAN, Loose));
  EXPECT_FALSE(accepts(G.F32, 1, INFINITY, Loose));
  EXPECT_TRUE(accepts(G.F32, -0.0, 0, Exact));
  EXPECT_FALSE(accepts(G.F32, -0.0, 0, Bitwise));
}

TEST(Tolerance, AMissFailsTheTestAndShowsItsOps) {
  // The interpreter's f64 keeps the bits that f32 loses here.
  Graph G;
  nn::Expr Large = G.uniform({}, G.F32, 1e8, 2e8);
  G.output(G.uniform({3}) + Large - Large, {.Absolute = 1000});
  EXPECT_NONFATAL_FAILURE(expectConforms(G), "nn.sub");
}

} // namespace
