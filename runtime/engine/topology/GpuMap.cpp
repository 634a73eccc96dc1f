#include "runtime/engine/topology/GpuMap.h"

#include "runtime/support/Library.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <span>

namespace ingot::runtime {

using nvml::Result;

namespace {

class Nvml final : public Library {
public:
  /// Null if there is no library.
  static void *load() {
    std::string Reasons;
    return open("libnvidia-ml.so.1", Reasons);
  }
  explicit Nvml(void *Handle) : Library(Handle, "NVML") {}
  ~Nvml() override {
    if (Started)
      Shutdown.cleanUp();
  }

  /// False if no driver is running.
  bool start() {
    Result Outcome = Init.attempt();
    if (Outcome != Result::DriverNotLoaded)
      Init.check(Outcome);
    return Started = Outcome == Result::Success;
  }

  std::string describe(unsigned Code) const override {
    return ErrorString.attempt(static_cast<Result>(Code));
  }

  INGOT_NVML_FUNCTIONS(INGOT_LIBRARY_ENTRY)

private:
  bool Started = false;
};

/// A GPU, and where its active NVLinks lead. A container may be refused any
/// answer, even the handle of a GPU that is not its own.
struct Wiring {
  nvml::Handle Device = nullptr;
  std::optional<nvml::PciInfo> Address;
  unsigned ToSwitches = 0;
  std::vector<nvml::PciInfo> ToOthers;
};

/// Room for 8192 CPUs.
using Mask = std::array<unsigned long, 128>;

} // namespace

std::string formatUuid(const GpuUuid &Uuid) {
  auto Digits = [&](size_t First, size_t Count) {
    return fmt::format("{:02x}",
                       fmt::join(std::span(Uuid).subspan(First, Count), ""));
  };
  return fmt::format("GPU-{}-{}-{}-{}-{}", Digits(0, 4), Digits(4, 2),
                     Digits(6, 2), Digits(8, 2), Digits(10, 6));
}

std::string GpuPath::label() const {
  if (NvLinks != 0)
    return fmt::format("NV{}", NvLinks);
  if (!Pcie)
    return "N/A";
  switch (*Pcie) {
  case nvml::Level::Board:
  case nvml::Level::OneSwitch:
    return "PIX";
  case nvml::Level::Switches:
    return "PXB";
  case nvml::Level::HostBridge:
    return "PHB";
  case nvml::Level::Node:
    return "NODE";
  case nvml::Level::System:
    return "SYS";
  }
  return "N/A";
}

static std::vector<int> membersOf(const Mask &Words) {
  constexpr size_t Bits = std::numeric_limits<Mask::value_type>::digits;
  std::vector<int> Members;
  for (size_t Bit = 0; Bit < Words.size() * Bits; ++Bit)
    if (Words[Bit / Bits] >> Bit % Bits & 1)
      Members.push_back(Bit);
  return Members;
}

/// A GPU without some link refuses to tell of it, in one of several ways.
static Wiring readWiring(const Nvml &Lib, unsigned Index) {
  Wiring Found;
  if (Lib.GetHandle.attempt(Index, &Found.Device) != Result::Success)
    return {};
  if (nvml::PciInfo Own{};
      Lib.GetPciInfo.attempt(Found.Device, &Own) == Result::Success)
    Found.Address = Own;
  for (unsigned Link = 0; Link < nvml::MaxLinks; ++Link) {
    nvml::State State{};
    nvml::FarEnd End{};
    nvml::PciInfo Far{};
    if (Lib.GetLinkState.attempt(Found.Device, Link, &State) !=
            Result::Success ||
        State != nvml::State::Enabled)
      continue;
    if (Lib.GetLinkEnd.attempt(Found.Device, Link, &End) == Result::Success &&
        End == nvml::FarEnd::Switch)
      ++Found.ToSwitches;
    else if (Lib.GetLinkPciInfo.attempt(Found.Device, Link, &Far) ==
             Result::Success)
      Found.ToOthers.push_back(Far);
  }
  return Found;
}

static unsigned countLinks(const Wiring &From, const Wiring &To) {
  return std::ranges::count_if(From.ToOthers, [&](const nvml::PciInfo &Far) {
    return To.Address && Far.Domain == To.Address->Domain &&
           Far.Bus == To.Address->Bus && Far.Device == To.Address->Device;
  });
}

static GpuPath readPath(const Nvml &Lib, const Wiring &From, const Wiring &To) {
  GpuPath Path;
  if (!To.Device)
    return Path;
  // Either end may be the one whose address is known.
  Path.NvLinks = std::min(From.ToSwitches, To.ToSwitches) +
                 std::max(countLinks(From, To), countLinks(To, From));
  if (nvml::Level Level{};
      Lib.GetCommonAncestor.attempt(From.Device, To.Device, &Level) ==
      Result::Success)
    Path.Pcie = Level;
  return Path;
}

static MappedGpu readGpu(const Nvml &Lib, const Wiring &Own,
                         std::span<const Wiring> All) {
  MappedGpu Gpu;
  if (!Own.Device) {
    Gpu.Paths.resize(All.size());
    return Gpu;
  }
  std::array<char, nvml::TextBytes> Text{};
  if (Lib.GetName.attempt(Own.Device, Text.data(), Text.size()) ==
      Result::Success)
    Gpu.Name = Text.data();
  if (Lib.GetUuid.attempt(Own.Device, Text.data(), Text.size()) ==
      Result::Success)
    Gpu.Uuid = Text.data();
  if (Own.Address)
    Gpu.BusId = Own.Address->BusId.data();
  if (Mask Cpus{}; Lib.GetCpuAffinity.attempt(Own.Device, Cpus.size(),
                                              Cpus.data()) == Result::Success)
    Gpu.Cpus = membersOf(Cpus);
  if (Mask Nodes{};
      Lib.GetMemoryAffinity.attempt(Own.Device, Nodes.size(), Nodes.data(),
                                    nvml::ScopeNode) == Result::Success)
    Gpu.Nodes = membersOf(Nodes);
  for (const Wiring &Other : All)
    Gpu.Paths.push_back(&Other == &Own ? GpuPath() : readPath(Lib, Own, Other));
  return Gpu;
}

GpuMap readGpuMap() {
  void *Handle = Nvml::load();
  if (!Handle)
    return {};
  Nvml Lib(Handle);
  if (!Lib.start())
    return {};
  unsigned Count = 0;
  Lib.GetCount(&Count);
  std::vector<Wiring> All(Count);
  for (unsigned Index = 0; Index < Count; ++Index)
    All[Index] = readWiring(Lib, Index);
  GpuMap Map;
  for (const Wiring &Own : All)
    Map.push_back(readGpu(Lib, Own, All));
  return Map;
}

} // namespace ingot::runtime
