#include "runtime/core/Program.h"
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
    for (int64_t Size : {2, 1, 1, 2})
      Tensor->add_shape(Size);
    Allot(*Tensor->mutable_slice(), 4);
  }
  Allot(*Work.mutable_workspace(), WorkspaceFloats);
  for (int Axis = 0; Axis < 2; ++Axis) {
    Work.add_stride(1);
    Work.add_padding(0);
    Work.add_dilation(1);
  }
  return Program;
}

TEST_F(CudaConvolution, IsNamedIfItsWorkspaceIsShort) {
  simulate({}, [] {
    onCuda(oneConvolution(12));
    EXPECT_THAT(errorOf([] { onCuda(oneConvolution(11)); }),
                mentions("48 bytes, and 44 are planned", "weight's gradient",
                         "toy.ingot:4:7"));
  });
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
