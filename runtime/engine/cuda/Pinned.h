/// \file
/// Host memory that the GPU can copy while the host goes on.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_PINNED_H
#define INGOT_RUNTIME_ENGINE_CUDA_PINNED_H

#include "runtime/abi/program.pb.h"
#include "runtime/engine/cuda/Driver.h"

#include <span>

namespace ingot::runtime::cuda {

/// It starts as zeros.
class Pinned {
public:
  /// \p Advice follows the error if there is too little.
  Pinned(const Driver &Cu, size_t Size, std::string_view Advice);

  std::span<std::byte> bytes() const {
    return {static_cast<std::byte *>(Start.get()), Size};
  }

private:
  Resource<void *> Start;
  size_t Size;
};

/// The bytes of the host arena. Throws unless this host has them free for each
/// of \p Replicas, since pinning too much gets a process killed.
uint64_t checkHostArena(const abi::Program &Program, unsigned Replicas);

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_PINNED_H
