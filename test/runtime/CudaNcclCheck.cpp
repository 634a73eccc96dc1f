/// \file
/// Compiles only if the runtime's declarations agree with NCCL's, if it is
/// here.

#if __has_include(<nccl.h>)

#include "runtime/engine/cuda/NcclApi.h"
#include "test/runtime/CudaApiCheck.h"

#include <nccl.h>

#include <cstddef>

namespace ingot::runtime {

using namespace nccl;

SAME_TYPE(cuda::Stream, cudaStream_t);
SAME_TYPE(Comm, ncclComm_t);
SAME_TYPE(Result, ncclResult_t);
SAME_TYPE(Type, ncclDataType_t);
SAME_TYPE(Operator, ncclRedOp_t);
SAME_TYPE(UniqueId, ncclUniqueId);
SAME_TYPE(Config *, ncclConfig_t *);

static constexpr ncclConfig_t Defaults = NCCL_CONFIG_INITIALIZER;
static_assert(offsetof(Config, Size) == offsetof(ncclConfig_t, size));
static_assert(offsetof(Config, Magic) == offsetof(ncclConfig_t, magic));
static_assert(offsetof(Config, Version) == offsetof(ncclConfig_t, version));
static_assert(offsetof(Config, Blocking) == offsetof(ncclConfig_t, blocking));
static_assert(offsetof(Config, ClusterSize) ==
              offsetof(ncclConfig_t, cgaClusterSize));
static_assert(sizeof(Config) == offsetof(ncclConfig_t, minCTAs));
static_assert(Config().Magic == Defaults.magic);
static_assert(Config().Blocking == Defaults.blocking);
static_assert(Config().ClusterSize == Defaults.cgaClusterSize);
static_assert(OldestVersion == NCCL_VERSION(2, 14, 0));
static_assert(FirstWithSafeAbort == NCCL_VERSION(2, 23, 0));

static_assert(same(Result::Success, ncclSuccess));
static_assert(same(Result::UnhandledCudaError, ncclUnhandledCudaError));
static_assert(same(Result::SystemError, ncclSystemError));
static_assert(same(Result::InvalidArgument, ncclInvalidArgument));
static_assert(same(Result::InvalidUsage, ncclInvalidUsage));
static_assert(same(Result::RemoteError, ncclRemoteError));
static_assert(same(Result::InProgress, ncclInProgress));
static_assert(same(Type::U8, ncclUint8));
static_assert(same(Type::I64, ncclInt64));
static_assert(same(Type::F32, ncclFloat32));
static_assert(same(Operator::Sum, ncclSum));

INGOT_NCCL_FUNCTIONS(SAME_FUNCTION)

} // namespace ingot::runtime

#endif
