/// \file
/// Amounts as the compiler and the runtime both word them.

#ifndef INGOT_RUNTIME_ABI_AMOUNTS_H
#define INGOT_RUNTIME_ABI_AMOUNTS_H

#include <array>
#include <cstdint>
#include <cstdio>
#include <span>
#include <string>

namespace ingot::abi {

/// Three digits of \p Amount, in the largest unit that leaves it at least 1.
inline std::string formatScaled(double Amount, double Step,
                                std::span<const char *const> Units) {
  for (; Units.size() > 1 && Amount >= Step; Units = Units.subspan(1))
    Amount /= Step;
  std::array<char, 32> Text{};
  (void)std::snprintf(Text.data(), Text.size(), "%.*f %s",
                      (Amount < 10) + (Amount < 100), Amount, Units.front());
  return Text.data();
}

/// As in `1.50 GiB`.
inline std::string formatBytes(uint64_t Bytes) {
  if (Bytes < 1024)
    return std::to_string(Bytes) + " B";
  return formatScaled(
      static_cast<double>(Bytes), 1024,
      std::array{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"});
}

} // namespace ingot::abi

#endif // INGOT_RUNTIME_ABI_AMOUNTS_H
