/// \file
/// The command line of a compiled model.

#ifndef INGOT_RUNTIME_TRAINER_CLI_COMMANDLINE_H
#define INGOT_RUNTIME_TRAINER_CLI_COMMANDLINE_H

#include "runtime/abi/Kernel.h"
#include "runtime/abi/program.pb.h"
#include "runtime/trainer/checkpoint/Migration.h"

#include <span>

namespace ingot::runtime {

/// Runs one command and returns the exit status: 0 if it is done, 1 if the
/// model, data or run is at fault, 2 for wrong usage, and 128 plus the signal
/// that has stopped a run. \p Arguments starts with the executable's name.
int runCommandLine(const abi::Image &Image,
                   std::span<const char *const> Arguments);

/// Reports the faults in \p Arguments that \p Outline, a program with no
/// commands yet, is enough to find: wrong flags, and missing local data. Gives
/// the status that runCommandLine() would, or 0 if it finds none. If they
/// resume a run of an earlier release, \p Compile serves its migration.
int checkCommandLine(const abi::Program &Outline,
                     std::span<const char *const> Arguments,
                     const OriginCompiler &Compile);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_CLI_COMMANDLINE_H
