/// \file
/// The part of NVML's interface that the runtime uses. It is declared here so
/// that the runtime builds without the toolkit; test/runtime/CudaNvmlCheck.cpp
/// compares every line with nvml.h.

#ifndef INGOT_RUNTIME_ENGINE_TOPOLOGY_NVMLAPI_H
#define INGOT_RUNTIME_ENGINE_TOPOLOGY_NVMLAPI_H

#include <array>

namespace ingot::runtime::nvml {

using Handle = struct OpaqueDevice *;

enum class Result : unsigned {
  Success = 0,
  Uninitialized = 1,
  InvalidArgument = 2,
  NotSupported = 3,
  NoPermission = 4,
  InsufficientSize = 7,
  DriverNotLoaded = 9
};
enum class Level : unsigned {
  Board = 0,
  OneSwitch = 10,
  Switches = 20,
  HostBridge = 30,
  Node = 40,
  System = 50
};
enum class State : unsigned { Disabled = 0, Enabled = 1 };
enum class FarEnd : unsigned { Gpu = 0, Switch = 2 };

struct PciInfo {
  std::array<char, 16> LegacyBusId;
  unsigned Domain, Bus, Device, DeviceId, SubsystemId;
  std::array<char, 32> BusId;
};

inline constexpr unsigned MaxLinks = 18;
/// Enough for a name or a UUID.
inline constexpr unsigned TextBytes = 96;
inline constexpr unsigned ScopeNode = 0;

/// X(our name, the name in nvml.h, the exported symbol, the type).
// clang-format off
#define INGOT_NVML_FUNCTIONS(X) \
  X(Init, nvmlInit, "nvmlInit_v2", nvml::Result()) \
  X(Shutdown, nvmlShutdown, "nvmlShutdown", nvml::Result()) \
  X(ErrorString, nvmlErrorString, "nvmlErrorString", const char *(nvml::Result)) \
  X(GetCount, nvmlDeviceGetCount, "nvmlDeviceGetCount_v2", nvml::Result(unsigned *)) \
  X(GetHandle, nvmlDeviceGetHandleByIndex, "nvmlDeviceGetHandleByIndex_v2", nvml::Result(unsigned, nvml::Handle *)) \
  X(GetName, nvmlDeviceGetName, "nvmlDeviceGetName", nvml::Result(nvml::Handle, char *, unsigned)) \
  X(GetUuid, nvmlDeviceGetUUID, "nvmlDeviceGetUUID", nvml::Result(nvml::Handle, char *, unsigned)) \
  X(GetPciInfo, nvmlDeviceGetPciInfo, "nvmlDeviceGetPciInfo_v3", nvml::Result(nvml::Handle, nvml::PciInfo *)) \
  X(GetCpuAffinity, nvmlDeviceGetCpuAffinity, "nvmlDeviceGetCpuAffinity", nvml::Result(nvml::Handle, unsigned, unsigned long *)) \
  X(GetMemoryAffinity, nvmlDeviceGetMemoryAffinity, "nvmlDeviceGetMemoryAffinity", nvml::Result(nvml::Handle, unsigned, unsigned long *, unsigned)) \
  X(GetCommonAncestor, nvmlDeviceGetTopologyCommonAncestor, "nvmlDeviceGetTopologyCommonAncestor", nvml::Result(nvml::Handle, nvml::Handle, nvml::Level *)) \
  X(GetLinkState, nvmlDeviceGetNvLinkState, "nvmlDeviceGetNvLinkState", nvml::Result(nvml::Handle, unsigned, nvml::State *)) \
  X(GetLinkPciInfo, nvmlDeviceGetNvLinkRemotePciInfo, "nvmlDeviceGetNvLinkRemotePciInfo_v2", nvml::Result(nvml::Handle, unsigned, nvml::PciInfo *)) \
  X(GetLinkEnd, nvmlDeviceGetNvLinkRemoteDeviceType, "nvmlDeviceGetNvLinkRemoteDeviceType", nvml::Result(nvml::Handle, unsigned, nvml::FarEnd *))
// clang-format on

} // namespace ingot::runtime::nvml

#endif // INGOT_RUNTIME_ENGINE_TOPOLOGY_NVMLAPI_H
