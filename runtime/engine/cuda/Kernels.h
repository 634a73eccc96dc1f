/// \file
/// A program's kernels, loaded for one GPU.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_KERNELS_H
#define INGOT_RUNTIME_ENGINE_CUDA_KERNELS_H

#include "runtime/abi/program.pb.h"
#include "runtime/engine/cuda/Driver.h"
#include "runtime/engine/cuda/Memory.h"

#include <string>
#include <vector>

namespace ingot::runtime::cuda {

/// The newest cubin that \p Chip can run; null if there is none.
const abi::Cubin *chooseCubin(const abi::CudaTarget &Target, uint32_t Chip);

class Kernels {
public:
  struct Loaded {
    Function Code;
    unsigned Groups;
    unsigned Lanes;
    unsigned SharedBytes;
    std::string Name;
  };

  /// Loads the cubin that fits the GPU. If there is none, or the driver refuses
  /// it, has the driver compile the PTX.
  Kernels(const Driver &Cu, const Gpu &Card, const abi::Program &Program);

  const Loaded &at(uint32_t Index) const { return Table.at(Index); }

private:
  Resource<Module> Code;
  std::vector<Loaded> Table;
};

/// A kernel bound to its arguments.
class KernelCall {
public:
  KernelCall(const Driver &Cu, const Kernels &Code, const Memory &Arenas,
             const abi::Launch &Launch);
  KernelCall(KernelCall &&) = default;

  void enqueue(Stream Queue);

private:
  const Driver &Cu;
  const Kernels::Loaded &Kernel;
  std::vector<Address> Arguments;
  std::vector<void *> Pointers; ///< To each of Arguments.
};

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_KERNELS_H
