/// \file
/// Random graphs: compiled against interpreted, and fused against unfused.

#include "test/conformance/RandomGraph.h"
#include "test/conformance/Harness.h"

#include <cstdlib>

using namespace ingot;
using namespace ingot::conformance;

namespace {

int countSeeds() {
  const char *Text = std::getenv("INGOT_TEST_SEEDS");
  return Text ? std::stoi(Text) : 40;
}

std::string print(const Graph &G) {
  std::string Text;
  llvm::raw_string_ostream(Text) << G.module();
  return Text;
}

/// NaNs would match one another, and large values would widen the tolerance.
void expectModest(const reference::Globals &Values) {
  for (const auto &[Symbol, Contents] : Values)
    EXPECT_TRUE(llvm::all_of(
        Contents, [](reference::Scalar X) { return std::abs(X.Real) < 100; }))
        << "the generator let @" << Symbol << " grow";
}

using RandomGraph = testing::TestWithParam<int>;

TEST_P(RandomGraph, Conforms) {
  int Seed = GetParam();
  Graph G(Seed);
  growRandomGraph(G);
  std::vector<CompileOptions> Variants = getTargetVariants();
  CompileOptions Options = Variants[Seed % Variants.size()];

  reference::Globals Want = interpret(G, G.initialValues());
  expectModest(Want);

  reference::Globals Fused, Unfused;
  EXPECT_NO_THROW(Fused = expectResults(G, Options, Want));
  Options.Disabled = {"fuse"};
  EXPECT_NO_THROW(Unfused = expectResults(G, Options, Want));
  if (!HasFailure())
    expectClose(G, Fused, Unfused);
  EXPECT_FALSE(HasFailure()) << "seed " << Seed << " gives\n" << print(G);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomGraph, testing::Range(0, countSeeds()));

} // namespace
