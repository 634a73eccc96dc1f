/// \file
/// The part of the CUDA driver's interface that the runtime uses. It is
/// declared here so that the runtime builds without the toolkit;
/// test/runtime/CudaApiCheck.cpp compares every line with cuda.h.

#ifndef INGOT_RUNTIME_ENGINE_CUDA_DRIVERAPI_H
#define INGOT_RUNTIME_ENGINE_CUDA_DRIVERAPI_H

#include <array>
#include <cstddef>

namespace ingot::runtime::cuda {

using Address = unsigned long long;
using Context = struct OpaqueContext *;
using Module = struct OpaqueModule *;
using Function = struct OpaqueFunction *;
using Stream = struct OpaqueStream *;
using Event = struct OpaqueEvent *;
using Graph = struct OpaqueGraph *;
using GraphExec = struct OpaqueGraphExec *;

struct Uuid {
  std::array<unsigned char, 16> Bytes;
};

enum class Result : unsigned {
  Success = 0,
  OutOfMemory = 2,
  StubLibrary = 34,
  NoDevice = 100,
  UnsupportedPtxVersion = 222,
  SystemDriverMismatch = 803
};
enum class DeviceAttribute : unsigned { ChipMajor = 75, ChipMinor = 76 };
enum class FunctionAttribute : unsigned { MaxDynamicShared = 8 };
enum class CaptureMode : unsigned { ThreadLocal = 1 };

inline constexpr unsigned StreamNonBlocking = 1;
inline constexpr unsigned EventDisableTiming = 2;
inline constexpr unsigned EventRecordExternal = 1;

/// X(our name, the name in cuda.h, the exported symbol, the type).
// clang-format off
#define INGOT_CUDA_DRIVER_FUNCTIONS(X) \
  X(Init, cuInit, "cuInit", Result(unsigned)) \
  X(DriverGetVersion, cuDriverGetVersion, "cuDriverGetVersion", Result(int *)) \
  X(GetErrorName, cuGetErrorName, "cuGetErrorName", Result(Result, const char **)) \
  X(GetErrorString, cuGetErrorString, "cuGetErrorString", Result(Result, const char **)) \
  X(DeviceGet, cuDeviceGet, "cuDeviceGet", Result(int *, int)) \
  X(DeviceGetCount, cuDeviceGetCount, "cuDeviceGetCount", Result(int *)) \
  X(DeviceGetUuid, cuDeviceGetUuid, "cuDeviceGetUuid_v2", Result(Uuid *, int)) \
  X(DeviceGetName, cuDeviceGetName, "cuDeviceGetName", Result(char *, int, int)) \
  X(DeviceGetAttribute, cuDeviceGetAttribute, "cuDeviceGetAttribute", Result(int *, DeviceAttribute, int)) \
  X(PrimaryCtxRetain, cuDevicePrimaryCtxRetain, "cuDevicePrimaryCtxRetain", Result(Context *, int)) \
  X(PrimaryCtxRelease, cuDevicePrimaryCtxRelease, "cuDevicePrimaryCtxRelease_v2", Result(int)) \
  X(CtxSetCurrent, cuCtxSetCurrent, "cuCtxSetCurrent", Result(Context)) \
  X(MemGetInfo, cuMemGetInfo, "cuMemGetInfo_v2", Result(size_t *, size_t *)) \
  X(MemAlloc, cuMemAlloc, "cuMemAlloc_v2", Result(Address *, size_t)) \
  X(MemFree, cuMemFree, "cuMemFree_v2", Result(Address)) \
  X(MemHostAlloc, cuMemHostAlloc, "cuMemHostAlloc", Result(void **, size_t, unsigned)) \
  X(MemFreeHost, cuMemFreeHost, "cuMemFreeHost", Result(void *)) \
  X(MemsetAsync, cuMemsetD8Async, "cuMemsetD8Async", Result(Address, unsigned char, size_t, Stream)) \
  X(MemcpyHtoDAsync, cuMemcpyHtoDAsync, "cuMemcpyHtoDAsync_v2", Result(Address, const void *, size_t, Stream)) \
  X(MemcpyDtoHAsync, cuMemcpyDtoHAsync, "cuMemcpyDtoHAsync_v2", Result(void *, Address, size_t, Stream)) \
  X(MemcpyDtoDAsync, cuMemcpyDtoDAsync, "cuMemcpyDtoDAsync_v2", Result(Address, Address, size_t, Stream)) \
  X(ModuleLoadData, cuModuleLoadData, "cuModuleLoadData", Result(Module *, const void *)) \
  X(ModuleUnload, cuModuleUnload, "cuModuleUnload", Result(Module)) \
  X(ModuleGetFunction, cuModuleGetFunction, "cuModuleGetFunction", Result(Function *, Module, const char *)) \
  X(FuncSetAttribute, cuFuncSetAttribute, "cuFuncSetAttribute", Result(Function, FunctionAttribute, int)) \
  X(LaunchKernel, cuLaunchKernel, "cuLaunchKernel", Result(Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream, void **, void **)) \
  X(StreamCreate, cuStreamCreate, "cuStreamCreate", Result(Stream *, unsigned)) \
  X(StreamDestroy, cuStreamDestroy, "cuStreamDestroy_v2", Result(Stream)) \
  X(StreamSynchronize, cuStreamSynchronize, "cuStreamSynchronize", Result(Stream)) \
  X(StreamWaitEvent, cuStreamWaitEvent, "cuStreamWaitEvent", Result(Stream, Event, unsigned)) \
  X(StreamBeginCapture, cuStreamBeginCapture, "cuStreamBeginCapture_v2", Result(Stream, CaptureMode)) \
  X(StreamEndCapture, cuStreamEndCapture, "cuStreamEndCapture", Result(Stream, Graph *)) \
  X(GraphInstantiate, cuGraphInstantiate, "cuGraphInstantiateWithFlags", Result(GraphExec *, Graph, unsigned long long)) \
  X(GraphLaunch, cuGraphLaunch, "cuGraphLaunch", Result(GraphExec, Stream)) \
  X(GraphDestroy, cuGraphDestroy, "cuGraphDestroy", Result(Graph)) \
  X(GraphExecDestroy, cuGraphExecDestroy, "cuGraphExecDestroy", Result(GraphExec)) \
  X(EventCreate, cuEventCreate, "cuEventCreate", Result(Event *, unsigned)) \
  X(EventDestroy, cuEventDestroy, "cuEventDestroy_v2", Result(Event)) \
  X(EventRecord, cuEventRecord, "cuEventRecord", Result(Event, Stream)) \
  X(EventRecordWithFlags, cuEventRecordWithFlags, "cuEventRecordWithFlags", Result(Event, Stream, unsigned)) \
  X(EventElapsedTime, cuEventElapsedTime, "cuEventElapsedTime", Result(float *, Event, Event)) \
  X(EventSynchronize, cuEventSynchronize, "cuEventSynchronize", Result(Event))
// clang-format on

} // namespace ingot::runtime::cuda

#endif // INGOT_RUNTIME_ENGINE_CUDA_DRIVERAPI_H
