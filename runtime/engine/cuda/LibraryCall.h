/// \file
/// Work for cuBLASLt or cuDNN, with the program's own kernels behind it.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_LIBRARYCALL_H
#define INGOT_RUNTIME_ENGINE_CUDA_LIBRARYCALL_H

#include "runtime/engine/cuda/Kernels.h"

#include <optional>

namespace ingot::runtime::cuda {

/// How much of its work a library has queued.
enum class Taken : uint8_t { All, AllButEpilogue, Nothing };

/// A library may refuse when it is asked for an algorithm, or only when it is
/// called. \p Work goes through its ways in a fixed order, and never back, so
/// one machine always computes the same bits.
template <typename Work>
struct LibraryCall {
  Work Attempt;
  KernelCall Substitute;
  std::optional<KernelCall> Epilogue;

  void enqueue(Stream Queue) {
    Taken Done = Attempt.enqueue(Queue);
    if (Done == Taken::Nothing) {
      Attempt.noteRefusal();
      Substitute.enqueue(Queue);
    }
    if (Done != Taken::All && Epilogue)
      Epilogue->enqueue(Queue);
  }
};

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_LIBRARYCALL_H
