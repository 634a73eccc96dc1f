/// \file
/// Turns arguments into settings.

#ifndef INGOT_RUNTIME_CLI_FLAGS_H
#define INGOT_RUNTIME_CLI_FLAGS_H

#include "runtime/abi/program.pb.h"
#include "runtime/train/Settings.h"

#include <cstdint>
#include <span>
#include <string>

namespace ingot::runtime {

struct Request {
  enum class Kind : uint8_t { Help, Train, Eval };

  Kind Command = Kind::Help;
  std::string HelpText;
  unsigned Threads = 0; ///< 0 for all usable cores.
  ModelSettings Model;
  TrainSettings Train; ///< `eval` sets only the seed.
};

/// Throws UsageError.
Request parseFlags(const abi::Program &Program,
                   std::span<const char *const> Arguments);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_CLI_FLAGS_H
