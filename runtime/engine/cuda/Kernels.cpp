#include "runtime/engine/cuda/Kernels.h"

#include "runtime/abi/Cuda.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <climits>

namespace ingot::runtime::cuda {

const abi::Cubin *chooseCubin(const abi::CudaTarget &Target, uint32_t Chip) {
  const abi::Cubin *Best = nullptr;
  for (const abi::Cubin &Next : Target.cubins())
    if (Next.chip() / 10 == Chip / 10 && Next.chip() <= Chip &&
        (!Best || Next.chip() > Best->chip()))
      Best = &Next;
  return Best;
}

static Resource<Module> loadModule(const Driver &Cu, const Gpu &Card,
                                   const abi::CudaTarget &Target) {
  if (Card.chip() < abi::OldestChip)
    throw Error("{} is too old: Ingot needs sm_{} or later; choose another GPU "
                "with CUDA_VISIBLE_DEVICES, or build the model with --target "
                "cpu",
                Card.title(), abi::OldestChip);

  std::string Refusal;
  if (const abi::Cubin *Cubin = chooseCubin(Target, Card.chip())) {
    Resource<Module> Code(Cu.ModuleUnload);
    Result Outcome =
        Cu.ModuleLoadData.attempt(Code.out(), Cubin->code().data());
    if (Outcome == Result::Success)
      return Code;
    Refusal =
        fmt::format("the driver refuses the kernels for sm_{}: {}",
                    Cubin->chip(), Cu.describe(static_cast<unsigned>(Outcome)));
  }

  if (Target.ptx().empty() || Card.chip() < Target.ptx_chip())
    throw Error("this executable has no kernels for {}; build the model again "
                "with --target cuda:sm_{}{}{}",
                Card.title(), Card.chip(), Refusal.empty() ? "" : "\n  ",
                Refusal);
  if (!Refusal.empty())
    note(Refusal + "; compiling their PTX instead");
  Resource<Module> Code(Cu.ModuleUnload);
  Result Outcome = Cu.ModuleLoadData.attempt(Code.out(), Target.ptx().c_str());
  if (Outcome == Result::UnsupportedPtxVersion)
    throw Error("the NVIDIA driver, for CUDA {}, is too old to compile this "
                "executable's PTX; update it, or build the model again with "
                "--target cuda:sm_{} and a toolkit no newer than the driver",
                Cu.versionText(), Card.chip());
  Cu.ModuleLoadData.check(Outcome);
  return Code;
}

Kernels::Kernels(const Driver &Cu, const Gpu &Card, const abi::Program &Program)
    : Code(Cu.ModuleUnload) {
  if (Program.kernels().empty())
    return;
  Code = loadModule(Cu, Card, Program.cuda());
  for (const abi::Kernel &Kernel : Program.kernels()) {
    if (Kernel.groups() > INT_MAX || Kernel.lanes() == 0)
      throw Error("invalid program: kernel '{}' has {} blocks of {} threads",
                  Kernel.name(), Kernel.groups(), Kernel.lanes());
    Function Found = nullptr;
    Result Outcome =
        Cu.ModuleGetFunction.attempt(&Found, Code.get(), Kernel.name().c_str());
    if (Outcome != Result::Success)
      Cu.fail(fmt::format("loading kernel '{}'", Kernel.name()),
              static_cast<unsigned>(Outcome));
    auto Shared = static_cast<unsigned>(Kernel.scratch_bytes());
    if (Shared != 0)
      Cu.FuncSetAttribute(Found, FunctionAttribute::MaxDynamicShared,
                          static_cast<int>(Shared));
    Table.push_back({Found, static_cast<unsigned>(Kernel.groups()),
                     Kernel.lanes(), Shared, Kernel.name()});
  }
}

KernelCall::KernelCall(const Driver &Cu, const Kernels &Code,
                       const Memory &Arenas, const abi::Launch &Launch)
    : Cu(Cu), Kernel(Code.at(Launch.kernel())) {
  for (const abi::Slice &Slice : Launch.arguments())
    Arguments.push_back(Arenas.locate(Slice));
  for (Address &Argument : Arguments)
    Pointers.push_back(&Argument);
}

void KernelCall::enqueue(Stream Queue) {
  if (Kernel.Groups == 0)
    return;
  Result Outcome = Cu.LaunchKernel.attempt(
      Kernel.Code, Kernel.Groups, 1, 1, Kernel.Lanes, 1, 1, Kernel.SharedBytes,
      Queue, Pointers.data(), nullptr);
  if (Outcome != Result::Success)
    Cu.fail(fmt::format("launching kernel '{}'", Kernel.Name),
            static_cast<unsigned>(Outcome));
}

} // namespace ingot::runtime::cuda
