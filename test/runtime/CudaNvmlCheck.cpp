/// \file
/// Compiles only if the runtime's declarations agree with NVML's, if it is
/// here.

#if __has_include(<nvml.h>)

#include "runtime/engine/topology/NvmlApi.h"
#include "test/runtime/CudaApiCheck.h"

#include <nvml.h>

#include <cstddef>

namespace ingot::runtime {

using namespace nvml;

SAME_TYPE(Handle, nvmlDevice_t);
SAME_TYPE(Result, nvmlReturn_t);
SAME_TYPE(Level, nvmlGpuTopologyLevel_t);
SAME_TYPE(State, nvmlEnableState_t);
SAME_TYPE(FarEnd, nvmlIntNvLinkDeviceType_t);
SAME_TYPE(PciInfo, nvmlPciInfo_t);

static_assert(offsetof(PciInfo, Domain) == offsetof(nvmlPciInfo_t, domain));
static_assert(offsetof(PciInfo, Bus) == offsetof(nvmlPciInfo_t, bus));
static_assert(offsetof(PciInfo, Device) == offsetof(nvmlPciInfo_t, device));
static_assert(offsetof(PciInfo, BusId) == offsetof(nvmlPciInfo_t, busId));

static_assert(same(Result::Success, NVML_SUCCESS));
static_assert(same(Result::Uninitialized, NVML_ERROR_UNINITIALIZED));
static_assert(same(Result::InvalidArgument, NVML_ERROR_INVALID_ARGUMENT));
static_assert(same(Result::NotSupported, NVML_ERROR_NOT_SUPPORTED));
static_assert(same(Result::NoPermission, NVML_ERROR_NO_PERMISSION));
static_assert(same(Result::InsufficientSize, NVML_ERROR_INSUFFICIENT_SIZE));
static_assert(same(Result::DriverNotLoaded, NVML_ERROR_DRIVER_NOT_LOADED));
static_assert(same(Level::Board, NVML_TOPOLOGY_INTERNAL));
static_assert(same(Level::OneSwitch, NVML_TOPOLOGY_SINGLE));
static_assert(same(Level::Switches, NVML_TOPOLOGY_MULTIPLE));
static_assert(same(Level::HostBridge, NVML_TOPOLOGY_HOSTBRIDGE));
static_assert(same(Level::Node, NVML_TOPOLOGY_NODE));
static_assert(same(Level::System, NVML_TOPOLOGY_SYSTEM));
static_assert(same(State::Disabled, NVML_FEATURE_DISABLED));
static_assert(same(State::Enabled, NVML_FEATURE_ENABLED));
static_assert(same(FarEnd::Gpu, NVML_NVLINK_DEVICE_TYPE_GPU));
static_assert(same(FarEnd::Switch, NVML_NVLINK_DEVICE_TYPE_SWITCH));
static_assert(MaxLinks >= NVML_NVLINK_MAX_LINKS);
static_assert(TextBytes >= NVML_DEVICE_NAME_V2_BUFFER_SIZE);
static_assert(TextBytes >= NVML_DEVICE_UUID_V2_BUFFER_SIZE);
static_assert(ScopeNode == NVML_AFFINITY_SCOPE_NODE);

INGOT_NVML_FUNCTIONS(SAME_FUNCTION)

} // namespace ingot::runtime

#endif
