#include "test/simulator/libraries/common/Settings.h"

#include <charconv>
#include <cstdio>
#include <cstdlib>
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

static Algorithms readAlgorithms() {
  const char *Name = "INGOT_SIM_ALGORITHMS";
  std::string_view Text = variable(Name);
  if (Text.empty() || Text == "all")
    return Algorithms::All;
  if (Text == "plain")
    return Algorithms::Plain;
  if (Text == "none")
    return Algorithms::None;
  reject(Name, "all, plain or none");
}

Settings Settings::fromEnvironment() {
  Settings S;
  readNumber("INGOT_SIM_SEED", S.Seed);
  readNumber("INGOT_SIM_CHIP", S.Chip);
  readNumber("INGOT_SIM_MEMORY", S.MemoryBytes);
  readNumber("INGOT_SIM_DRIVER", S.DriverVersion);
  readNumber("INGOT_SIM_DEVICES", S.Devices);
  unsigned Real = 0;
  readNumber("INGOT_SIM_REAL_DESCRIPTORS", Real);
  S.RealDescriptors = Real != 0;
  S.Offered = readAlgorithms();
  S.StatsFile = variable("INGOT_SIM_STATS");
  return S;
}

} // namespace ingot::sim
