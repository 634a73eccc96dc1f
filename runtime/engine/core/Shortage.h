/// \file
/// What to tell a user whose model does not fit.

#ifndef INGOT_RUNTIME_ENGINE_CORE_SHORTAGE_H
#define INGOT_RUNTIME_ENGINE_CORE_SHORTAGE_H

#include "runtime/abi/program.pb.h"

#include <cstdint>
#include <string>

namespace ingot::runtime {

/// Indented lines, each after a newline, that say what \p Program's memory is
/// for and which `memory` to build it with. \p Room is what one replica could
/// have for all that a budget counts.
std::string adviseOnShortage(const abi::Program &Program, uint64_t Room);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CORE_SHORTAGE_H
