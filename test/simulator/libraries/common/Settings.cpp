#include "test/simulator/libraries/common/Settings.h"

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <sstream>
#include <string_view>

namespace ingot::sim {

static std::string_view variable(const char *Name) {
  const char *Value = std::getenv(Name);
  return Value ? Value : "";
}

[[noreturn]] static void reject(const char *Name, const char *Expected) {
  std::fprintf(stderr, "cuda-sim: %s must be %s\n", Name, Expected);
  std::_Exit(2);
}

template <typename Integer>
static void readNumber(const char *Name, Integer &Value) {
  std::string_view Text = variable(Name);
  if (Text.empty())
    return;
  auto [End, Error] = std::from_chars(Text.begin(), Text.end(), Value);
  if (Error != std::errc() || End != Text.end() || Text.front() == '-')
    reject(Name, "a whole number");
}

static bool readFlag(const char *Name) {
  unsigned Number = 0;
  readNumber(Name, Number);
  return Number != 0;
}

void stopAtFinding() {
  if (!readFlag("INGOT_SIM_PLANTED"))
    std::_Exit(70);
}

static Algorithms readAlgorithms() {
  const char *Name = "INGOT_SIM_ALGORITHMS";
  std::string_view Text = variable(Name);
  if (Text.empty() || Text == "all")
    return Algorithms::All;
  if (Text == "plain")
    return Algorithms::Plain;
  if (Text == "hungry")
    return Algorithms::Hungry;
  if (Text == "late")
    return Algorithms::Late;
  if (Text == "none")
    return Algorithms::None;
  reject(Name, "all, plain, hungry, late or none");
}

static ptx::Permuted readPermuted() {
  const char *Name = "INGOT_SIM_PERMUTE";
  std::string_view Text = variable(Name);
  if (Text.empty())
    return ptx::Permuted::None;
  if (Text == "a")
    return ptx::Permuted::A;
  if (Text == "b")
    return ptx::Permuted::B;
  if (Text == "c")
    return ptx::Permuted::C;
  if (Text == "ldmatrix")
    return ptx::Permuted::Loaded;
  reject(Name, "a, b, c or ldmatrix");
}

/// As in the real driver, the list ends at the first entry that names no GPU.
static std::vector<int> readVisible(int Gpus) {
  std::vector<int> Visible;
  const char *Text = std::getenv("CUDA_VISIBLE_DEVICES");
  if (!Text) {
    Visible.resize(Gpus);
    std::iota(Visible.begin(), Visible.end(), 0);
    return Visible;
  }
  std::istringstream List(Text);
  for (int Gpu = 0; List >> Gpu && Gpu >= 0 && Gpu < Gpus; List.ignore())
    Visible.push_back(Gpu);
  return Visible;
}

Settings Settings::fromEnvironment() {
  Settings S;
  readNumber("INGOT_SIM_SEED", S.Seed);
  readNumber("INGOT_SIM_CHIP", S.Chip);
  readNumber("INGOT_SIM_MEMORY", S.MemoryBytes);
  readNumber("INGOT_SIM_DRIVER", S.DriverVersion);
  int Devices = 1;
  readNumber("INGOT_SIM_DEVICES", Devices);
  std::string MachineFile(variable("INGOT_SIM_MACHINE"));
  S.Gpus = MachineFile.empty() ? plainLayout(Devices) : readLayout(MachineFile);
  S.Visible = readVisible(S.Gpus.size());
  readNumber("INGOT_SIM_NCCL", S.NcclVersion);
  S.NcclSticks = readFlag("INGOT_SIM_NCCL_STICKS");
  S.RealDescriptors = readFlag("INGOT_SIM_REAL_DESCRIPTORS");
  S.Offered = readAlgorithms();
  S.Fragment = readPermuted();
  S.StatsFile = variable("INGOT_SIM_STATS");
  return S;
}

} // namespace ingot::sim
