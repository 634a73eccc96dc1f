/// \file
/// A command list on a CUDA stream.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_CUDALIST_H
#define INGOT_RUNTIME_ENGINE_CUDA_CUDALIST_H

#include "runtime/engine/core/Device.h"
#include "runtime/engine/cuda/Convolution.h"
#include "runtime/engine/cuda/Gemm.h"
#include "runtime/engine/cuda/Kernels.h"
#include "runtime/engine/cuda/Marks.h"
#include "runtime/engine/cuda/SideStreams.h"
#include "runtime/engine/cuda/Watchdog.h"

#include <variant>
#include <vector>

namespace ingot::runtime::cuda {

/// The first run makes each call directly, which lets the libraries finish
/// loading, and NCCL connect, outside a capture, and spares lists that run once
/// a graph. The second run captures the calls as a graph, which it and all
/// later runs launch. A list with marks is a graph from its first run on.
class CudaList final : public PreparedList {
public:
  using Call =
      std::variant<KernelCall, LibraryCall<GemmCall>, LibraryCall<Convolution>,
                   StartCall, WaitCall, MarkCall>;
  using Calls = std::vector<std::shared_ptr<Call>>;

  CudaList(const Driver &Cu, Stream Queue, Watchdog &Guard, Calls InOrder);
  ~CudaList() override;

  void run() override;

private:
  void enqueue();
  void enqueueCalls();
  void capture();

  const Driver &Cu;
  Stream Queue;
  Watchdog &Guard;
  Calls InOrder;
  bool NeedsPeers;
  Resource<GraphExec> Replay;
  bool UsesGraph;
};

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_CUDALIST_H
