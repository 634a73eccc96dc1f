#include "runtime/engine/core/Unrolling.h"

#include <algorithm>

namespace ingot::runtime {

static void unroll(const abi::Command &Whole, std::vector<uint64_t> &Now,
                   const auto &Visit) {
  if (!Whole.has_loop())
    return Visit(Whole, Now);
  for (Now.push_back(0); Now.back() < Whole.loop().times(); ++Now.back())
    for (const abi::Command &Inner : Whole.loop().commands())
      unroll(Inner, Now, Visit);
  Now.pop_back();
}

void unroll(const abi::Command &Whole,
            const std::function<void(const abi::Command &, Turns)> &Visit) {
  std::vector<uint64_t> Now;
  unroll(Whole, Now, Visit);
}

std::vector<const abi::Slice *> slicesOf(const abi::Command &Command) {
  const abi::Gemm &Gemm = Command.gemm();
  const abi::Convolution &Conv = Command.convolution();
  std::vector<const abi::Slice *> Slices;
  if (Command.has_gemm())
    Slices = {&Gemm.lhs().slice(),   &Gemm.rhs().slice(), &Gemm.result(),
              &Gemm.workspace(),     &Gemm.addend(),      &Gemm.bias(),
              &Gemm.preactivation(), &Gemm.sums()};
  if (Command.has_convolution())
    Slices = {&Conv.images().slice(), &Conv.filter().slice(),
              &Conv.features().slice(), &Conv.workspace()};
  if (Command.has_collective())
    Slices = {&Command.collective().source(), &Command.collective().target()};
  for (const abi::Launch *Launch : {&Command.launch(), &Gemm.fallback(),
                                    &Gemm.substitute(), &Conv.substitute()})
    for (const abi::Slice &Slice : Launch->arguments())
      Slices.push_back(&Slice);
  return Slices;
}

uint64_t countRuns(const abi::Command &Whole) {
  uint64_t Each = 0;
  for (const abi::Command &Inner : Whole.loop().commands())
    Each += countRuns(Inner);
  return Whole.has_loop() ? Whole.loop().times() * Each : 1;
}

bool turnsDiffer(const abi::Loop &Loop) {
  return std::ranges::any_of(Loop.commands(), [](const abi::Command &Command) {
    return turnsDiffer(Command.loop()) ||
           std::ranges::any_of(slicesOf(Command), [](const abi::Slice *Slice) {
             return !Slice->steps().empty() && Slice->steps(0) != 0;
           });
  });
}

void moveTo(abi::Slice &Slice, Turns Now) {
  for (int Depth = 0; Depth < Slice.steps_size(); ++Depth)
    Slice.set_offset(Slice.offset() + Slice.steps(Depth) * Now[Depth]);
  Slice.clear_steps();
}

// A slice with steps is the command's own, and no shared default.
void moveTo(abi::Command &Command, Turns Now) {
  for (const abi::Slice *Slice : slicesOf(Command))
    if (!Slice->steps().empty())
      moveTo(*const_cast<abi::Slice *>(Slice), Now);
}

} // namespace ingot::runtime
