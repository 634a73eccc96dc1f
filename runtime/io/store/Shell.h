/// \file
/// Runs a command that the user has configured.

#ifndef INGOT_RUNTIME_IO_STORE_SHELL_H
#define INGOT_RUNTIME_IO_STORE_SHELL_H

#include <string>

namespace ingot::runtime {

/// What \p Command prints under `sh`, with this process's standard error.
/// Throws if it fails, prints over \p Most bytes or outlasts
/// INGOT_STORE_TIMEOUT. Errors call it \p Name, since its words may be secret.
std::string readCommand(const std::string &Command, const std::string &Name,
                        size_t Most);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_SHELL_H
