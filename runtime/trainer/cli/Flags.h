/// \file
/// Turns arguments into settings.

#ifndef INGOT_RUNTIME_TRAINER_CLI_FLAGS_H
#define INGOT_RUNTIME_TRAINER_CLI_FLAGS_H

#include "runtime/abi/program.pb.h"
#include "runtime/trainer/loop/Settings.h"
#include "runtime/trainer/predict/Settings.h"

#include <chrono>
#include <cstdint>
#include <span>
#include <string>

namespace ingot::runtime {

inline constexpr std::chrono::seconds DefaultTimeout(600);

struct Request {
  enum class Kind : uint8_t { Help, Train, Eval, Predict, Generate, Topo };

  Kind Command = Kind::Help;
  std::string HelpText;
  unsigned Threads = 0; ///< 0 for all usable cores.
  std::chrono::duration<double> Timeout = DefaultTimeout;
  bool Measure = false;
  ModelSettings Model;
  TrainSettings Train;
  PredictSettings Predict;
  GenerateSettings Generate;
};

/// Also takes INGOT_SET_NAME from the environment. Throws UsageError.
Request parseFlags(const abi::Program &Program,
                   std::span<const char *const> Arguments);

/// The parts of \p Asked that every replica must share, as a command line.
/// Paths and threads may differ from host to host.
std::string describeSharedFlags(const abi::Program &Program,
                                const Request &Asked);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CLI_FLAGS_H
