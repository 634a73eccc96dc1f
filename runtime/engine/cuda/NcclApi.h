/// \file
/// The part of NCCL's interface that the runtime uses. It is declared here so
/// that the runtime builds without NCCL; test/runtime/CudaNcclCheck.cpp
/// compares every line with nccl.h.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_NCCLAPI_H
#define INGOT_RUNTIME_ENGINE_CUDA_NCCLAPI_H

#include "runtime/engine/cuda/DriverApi.h"

#include <array>
#include <climits>
#include <cstddef>

namespace ingot::runtime::nccl {

using Comm = struct OpaqueComm *;

enum class Result : unsigned {
  Success = 0,
  UnhandledCudaError = 1,
  SystemError = 2,
  InvalidArgument = 4,
  InvalidUsage = 5,
  RemoteError = 6,
  InProgress = 7
};
enum class Type : unsigned { U8 = 1, I64 = 4, F32 = 7 };
enum class Operator : unsigned { Sum = 0 };

struct UniqueId {
  std::array<char, 128> Bytes;
};

/// The first version that has calls that do not block: 2.14.0.
inline constexpr int OldestVersion = 21400;
/// The first in which one thread may abort while another waits for the GPU.
inline constexpr int FirstWithSafeAbort = 22300;

/// The start of ncclConfig_t. The library reads no more than \c Size bytes.
struct Config {
  size_t Size = sizeof(Config);
  unsigned Magic = 0xcafebeef;
  unsigned Version = OldestVersion;
  int Blocking = INT_MIN; ///< INT_MIN leaves a choice to the library.
  int ClusterSize = INT_MIN;
};

/// X(our name, the name in nccl.h, the exported symbol, the type).
// clang-format off
#define INGOT_NCCL_FUNCTIONS(X) \
  X(GetErrorString, ncclGetErrorString, "ncclGetErrorString", const char *(nccl::Result)) \
  X(GetLastError, ncclGetLastError, "ncclGetLastError", const char *(nccl::Comm)) \
  X(GetVersion, ncclGetVersion, "ncclGetVersion", nccl::Result(int *)) \
  X(GetUniqueId, ncclGetUniqueId, "ncclGetUniqueId", nccl::Result(nccl::UniqueId *)) \
  X(CommInitRankConfig, ncclCommInitRankConfig, "ncclCommInitRankConfig", nccl::Result(nccl::Comm *, int, nccl::UniqueId, int, nccl::Config *)) \
  X(CommGetAsyncError, ncclCommGetAsyncError, "ncclCommGetAsyncError", nccl::Result(nccl::Comm, nccl::Result *)) \
  X(CommFinalize, ncclCommFinalize, "ncclCommFinalize", nccl::Result(nccl::Comm)) \
  X(CommDestroy, ncclCommDestroy, "ncclCommDestroy", nccl::Result(nccl::Comm)) \
  X(CommAbort, ncclCommAbort, "ncclCommAbort", nccl::Result(nccl::Comm)) \
  X(AllReduce, ncclAllReduce, "ncclAllReduce", nccl::Result(const void *, void *, size_t, nccl::Type, nccl::Operator, nccl::Comm, cuda::Stream)) \
  X(ReduceScatter, ncclReduceScatter, "ncclReduceScatter", nccl::Result(const void *, void *, size_t, nccl::Type, nccl::Operator, nccl::Comm, cuda::Stream)) \
  X(AllGather, ncclAllGather, "ncclAllGather", nccl::Result(const void *, void *, size_t, nccl::Type, nccl::Comm, cuda::Stream))
// clang-format on

} // namespace ingot::runtime::nccl

#endif // INGOT_RUNTIME_ENGINE_CUDA_NCCLAPI_H
