#include "runtime/engine/core/Program.h"
#include "test/runtime/Simulated.h"

#include <utility>

namespace ingot::runtime::test {
namespace {

using CudaConvolution = Simulated;

/// A program whose train list is the weight's gradient of one convolution.
abi::Program oneConvolution(int64_t WorkspaceFloats) {
  abi::Program Program = cudaProgram();
  abi::Command &Command = *Program.mutable_train()->add_commands();
  Command.set_location("toy.ingot:4:7");
  abi::Convolution &Work = *Command.mutable_convolution();
  Work.set_part(abi::Convolution::FILTER);
  Work.set_type(abi::F32);
  auto Allot = [&, Free = uint64_t{0}](abi::Slice &Slice,
                                       int64_t Floats) mutable {
    Slice.set_arena(abi::TEMPORARY);
    Slice.set_offset(std::exchange(Free, Free + 1024));
    Slice.set_bytes(Floats * sizeof(float));
    Program.set_arena_bytes(abi::TEMPORARY, Free);
  };
  for (auto *Tensor : {Work.mutable_images(), Work.mutable_filter(),
                       Work.mutable_features()}) {
    for (int64_t Size : {4, 1, 1, 4})
      Tensor->add_shape(Size);
    Allot(*Tensor->mutable_slice(), 16);
  }
  Allot(*Work.mutable_workspace(), WorkspaceFloats);
  for (int Axis = 0; Axis < 2; ++Axis) {
    Work.add_stride(1);
    Work.add_padding(0);
    Work.add_dilation(1);
  }
  *Work.mutable_substitute() = launchOfNothing(Program);
  return Program;
}

std::string run(const abi::Program &Program) {
  return printedBy([&] { onCuda(Program).run(Program.train()); });
}

// The stand-in wants 16 floats for the filter, and 12 for each sample.
TEST_F(CudaConvolution, TakesFewerSamplesAtATimeIfItsWorkspaceIsShort) {
  for (auto [Floats, Calls] : {std::pair(64, 1), {63, 2}, {39, 4}}) {
    simulate({},
             [Floats = Floats] { EXPECT_EQ(run(oneConvolution(Floats)), ""); });
    EXPECT_EQ(counted("/convolutions"), Calls);
  }
}

TEST_F(CudaConvolution, IsNamedAndSubstitutedIfNoWayIsLeft) {
  for (auto [When, Floats] :
       {std::pair("all", 27), {"none", 64}, {"late", 64}}) {
    simulate({{"ALGORITHMS", When}}, [Floats = Floats] {
      EXPECT_THAT(run(oneConvolution(Floats)),
                  mentions("refuses the weight's gradient", "toy.ingot:4:7"));
    });
    EXPECT_EQ(counted("/kernel_launches"), 1);
  }
}

TEST_F(CudaConvolution, TriesAnotherMathType) {
  simulate({{"ALGORITHMS", "plain"}}, [] {
    abi::Program Program = oneConvolution(64);
    Program.mutable_train()
        ->mutable_commands(0)
        ->mutable_convolution()
        ->set_tf32(true);
    EXPECT_EQ(run(Program), "");
  });
  EXPECT_EQ(counted("/convolutions_by_kind/filter_tf32"), 1);
}

TEST(ConvolutionCommand, MustFitItsSlicesAndThirtyTwoBits) {
  auto ErrorAfter = [](auto Change) {
    abi::Program Program = oneConvolution(12);
    Change(
        *Program.mutable_train()->mutable_commands(0)->mutable_convolution());
    return errorOf([&] { verifyProgram(Program); });
  };
  EXPECT_THAT(ErrorAfter([](auto &C) { C.mutable_filter()->set_shape(1, 2); }),
              mentions("does not fit"));
  EXPECT_THAT(ErrorAfter([](auto &C) { C.set_stride(0, int64_t{1} << 31); }),
              mentions("out of range"));
  EXPECT_THAT(ErrorAfter([](auto &C) { C.clear_padding(); }),
              mentions("out of range"));
}

} // namespace
} // namespace ingot::runtime::test
