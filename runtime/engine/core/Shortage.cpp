#include "runtime/engine/core/Shortage.h"

#include "runtime/engine/core/Program.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

namespace ingot::runtime {

std::string adviseOnShortage(const abi::Program &Program, uint64_t Room) {
  std::string Text =
      fmt::format("\n  {} are weights and optimizer state, and {} are a step's "
                  "temporaries",
                  formatBytes(arenaBytes(Program, abi::PERSISTENT)),
                  formatBytes(arenaBytes(Program, abi::TEMPORARY)));
  // Free memory drifts between this run and the next.
  uint64_t Mebibytes = (Room - Room / 20) >> 20;
  if (Mebibytes != 0)
    Text += fmt::format("\n  build with -D 'memory={} MiB' to fit what is free",
                        Mebibytes);
  return Text;
}

} // namespace ingot::runtime
