#include "runtime/trainer/loop/Lengths.h"

#include "runtime/engine/core/Program.h"
#include "runtime/support/Error.h"
#include "runtime/support/Tensors.h"

#include <algorithm>

namespace ingot::runtime {

Lengths::Lengths(Executor &Exec) : Exec(Exec), All(Exec.job().place().Size) {
  for (const std::string &Name : Exec.program().varying_inputs())
    Varying.push_back(&Exec.tensor(abi::ROLE_INPUT, Name));
  for (const abi::CommandList &List : Exec.program().shorter())
    if (std::cmp_not_equal(List.lengths_size(), Varying.size()))
      throw Error("invalid program: a shorter list lacks its lengths");
}

void Lengths::measure(const std::byte *Inputs, uint64_t Rows) {
  const auto &Shorter = Exec.program().shorter();
  Fitting = Shorter.size();
  for (int Number = 0; const abi::Tensor *Input : Varying) {
    auto Most = static_cast<uint64_t>(Input->shape(1));
    uint64_t PlaceBytes = Input->slice().bytes() / Input->shape(0) / Most;
    for (uint64_t Row = 0; Row < Rows; ++Row) {
      const std::byte *Sample =
          Inputs + Input->slice().offset() + Row * Most * PlaceBytes;
      int64_t Length = Input->shape(1);
      while (Fitting > 0 && Length > Shorter[Fitting - 1].lengths(Number) &&
             isPadding(typeOf(*Input), Sample + (Length - 1) * PlaceBytes))
        --Length;
      while (Fitting > 0 && Length > Shorter[Fitting - 1].lengths(Number))
        --Fitting;
    }
    ++Number;
  }
}

const abi::CommandList &Lengths::agree() {
  const abi::Program &Program = Exec.program();
  if (Program.shorter().empty())
    return Program.train();
  // Lists may order their collectives differently.
  Exec.job().allGather(std::as_bytes(std::span(&Fitting, 1)),
                       std::as_writable_bytes(std::span(All)));
  int Least = std::ranges::min(All);
  return Least == 0 ? Program.train() : Program.shorter(Least - 1);
}

} // namespace ingot::runtime
