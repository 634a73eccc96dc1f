/// \file
/// NVML's entry points, which tell of the machine in Layout.h. Like the real
/// ones, they ignore CUDA_VISIBLE_DEVICES.

#include "runtime/engine/topology/NvmlApi.h"
#include "test/simulator/libraries/common/Declare.h"
#include "test/simulator/libraries/common/Refusal.h"
#include "test/simulator/libraries/common/Settings.h"

#include <algorithm>
#include <bit>
#include <iomanip>
#include <limits>
#include <mutex>

using namespace ingot::sim;
namespace nvml = ingot::runtime::nvml;
using nvml::Result;

INGOT_NVML_FUNCTIONS(INGOT_SIM_DECLARE)

static constexpr uintptr_t FirstHandle = 0x9000;

static std::mutex Lock;
static std::vector<PlacedGpu> Gpus;
static unsigned Users = 0;
/// The entry point that holds the lock.
static std::string_view Called;

template <typename Body>
static Result call(const char *Name, Body Run) {
  std::scoped_lock Guard(Lock);
  Called = Name;
  return statusOf<Result>(Name, [&] {
    if (Users == 0)
      refuse(Result::Uninitialized, "nvmlInit has not succeeded");
    Run();
  });
}

static size_t indexOf(nvml::Handle Device) {
  size_t Index = std::bit_cast<uintptr_t>(Device) - FirstHandle;
  if (Index >= Gpus.size())
    refuse(Result::InvalidArgument, "the handle is not a device's");
  if (std::ranges::count(Gpus[Index].Denied, Called) != 0)
    refuse(Result::NoPermission);
  return Index;
}

static void giveText(const std::string &Text, char *Buffer, unsigned Size) {
  if (Text.size() >= Size)
    refuse(Result::InsufficientSize, "there is no room for the text");
  Buffer[Text.copy(Buffer, Size)] = 0;
}

static void giveMask(const std::vector<unsigned> &Members, unsigned Words,
                     unsigned long *Mask) {
  constexpr unsigned Bits = std::numeric_limits<unsigned long>::digits;
  if (Members.empty())
    refuse(Result::NotSupported);
  std::fill_n(Mask, Words, 0);
  for (unsigned Member : Members)
    if (Member / Bits < Words)
      Mask[Member / Bits] |= 1UL << Member % Bits;
}

/// A switch gets the address that one hidden from a virtual machine has.
static nvml::PciInfo addressOf(int Gpu) {
  nvml::PciInfo Info{};
  bool Hidden = Gpu == PlacedGpu::Switch;
  Info.Domain = Hidden ? 0xffffffff : 0;
  Info.Bus = Hidden ? 0xff : 0x10 + Gpu;
  Info.Device = Hidden ? 0xff : 0;
  (void)std::snprintf(Info.BusId.data(), Info.BusId.size(), "%08X:%02X:%02X.0",
                      Info.Domain, Info.Bus, Info.Device);
  return Info;
}

/// Absent if the link is not connected.
static std::optional<int> farEnd(nvml::Handle Device, unsigned Link) {
  const std::vector<int> &Links = Gpus[indexOf(Device)].NvLinks;
  if (Link >= MostNvLinks)
    refuse(Result::InvalidArgument, "there is no link ", Link);
  if (Links.empty())
    refuse(Result::NotSupported);
  return Link < Links.size() ? std::optional(Links[Link]) : std::nullopt;
}

static int connectedEnd(nvml::Handle Device, unsigned Link) {
  std::optional<int> End = farEnd(Device, Link);
  if (!End)
    refuse(Result::NotSupported);
  return *End;
}

static nvml::Level levelBetween(const PlacedGpu &A, const PlacedGpu &B) {
  if (A.Node != B.Node)
    return nvml::Level::System;
  auto Shared =
      std::ranges::mismatch(A.Bridges, B.Bridges).in1 - A.Bridges.begin();
  if (Shared == 0)
    return nvml::Level::Node;
  if (Shared == 1)
    return nvml::Level::HostBridge;
  return A.Bridges == B.Bridges ? nvml::Level::OneSwitch
                                : nvml::Level::Switches;
}

Result nvmlInit() {
  std::scoped_lock Guard(Lock);
  Gpus = Settings::fromEnvironment().Gpus;
  if (Gpus.empty())
    return Result::DriverNotLoaded;
  ++Users;
  return Result::Success;
}

Result nvmlShutdown() {
  return call(__func__, [] { --Users; });
}

const char *nvmlErrorString(Result Code) {
  switch (Code) {
  case Result::Success:
    return "Success";
  case Result::Uninitialized:
    return "Uninitialized";
  case Result::InvalidArgument:
    return "Invalid Argument";
  case Result::NotSupported:
    return "Not Supported";
  case Result::NoPermission:
    return "Insufficient Permissions";
  case Result::InsufficientSize:
    return "Insufficient Size";
  case Result::DriverNotLoaded:
    return "Driver Not Loaded";
  }
  return "Unknown Error";
}

Result nvmlDeviceGetCount(unsigned *Count) {
  return call(__func__, [&] { *Count = Gpus.size(); });
}

Result nvmlDeviceGetHandleByIndex(unsigned Index, nvml::Handle *Device) {
  return call(__func__, [&] {
    if (Index >= Gpus.size())
      refuse(Result::InvalidArgument, "there is no device ", Index);
    auto *Found = std::bit_cast<nvml::Handle>(FirstHandle + Index);
    indexOf(Found);
    *Device = Found;
  });
}

Result nvmlDeviceGetName(nvml::Handle Device, char *Name, unsigned Size) {
  return call(__func__, [&] {
    indexOf(Device);
    giveText(DeviceName, Name, Size);
  });
}

Result nvmlDeviceGetUUID(nvml::Handle Device, char *Uuid, unsigned Size) {
  return call(__func__, [&] {
    std::ostringstream Digits;
    for (unsigned Byte : uuidOf(indexOf(Device)))
      Digits << std::hex << std::setw(2) << std::setfill('0') << Byte;
    std::string Text = Digits.str();
    for (size_t Dash : {20, 16, 12, 8})
      Text.insert(Dash, "-");
    giveText("GPU-" + Text, Uuid, Size);
  });
}

Result nvmlDeviceGetPciInfo(nvml::Handle Device, nvml::PciInfo *Info) {
  return call(__func__, [&] { *Info = addressOf(indexOf(Device)); });
}

Result nvmlDeviceGetCpuAffinity(nvml::Handle Device, unsigned Words,
                                unsigned long *Mask) {
  return call(__func__,
              [&] { giveMask(Gpus[indexOf(Device)].Cpus, Words, Mask); });
}

Result nvmlDeviceGetMemoryAffinity(nvml::Handle Device, unsigned Words,
                                   unsigned long *Mask, unsigned Scope) {
  return call(__func__, [&] {
    if (Scope != nvml::ScopeNode)
      refuse(Result::InvalidArgument, "scope ", Scope, " is not simulated");
    const std::optional<unsigned> &Node = Gpus[indexOf(Device)].Node;
    giveMask(Node ? std::vector{*Node} : std::vector<unsigned>(), Words, Mask);
  });
}

Result nvmlDeviceGetTopologyCommonAncestor(nvml::Handle First,
                                           nvml::Handle Second,
                                           nvml::Level *Level) {
  return call(__func__, [&] {
    if (First == Second)
      refuse(Result::InvalidArgument, "the two devices are the same");
    *Level = levelBetween(Gpus[indexOf(First)], Gpus[indexOf(Second)]);
  });
}

Result nvmlDeviceGetNvLinkState(nvml::Handle Device, unsigned Link,
                                nvml::State *State) {
  return call(__func__, [&] {
    *State =
        farEnd(Device, Link) ? nvml::State::Enabled : nvml::State::Disabled;
  });
}

Result nvmlDeviceGetNvLinkRemotePciInfo(nvml::Handle Device, unsigned Link,
                                        nvml::PciInfo *Info) {
  return call(__func__, [&] { *Info = addressOf(connectedEnd(Device, Link)); });
}

Result nvmlDeviceGetNvLinkRemoteDeviceType(nvml::Handle Device, unsigned Link,
                                           nvml::FarEnd *End) {
  return call(__func__, [&] {
    *End = connectedEnd(Device, Link) == PlacedGpu::Switch
               ? nvml::FarEnd::Switch
               : nvml::FarEnd::Gpu;
  });
}
