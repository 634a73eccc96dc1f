/// \file
/// Runs Repeat commands, so that no device has to know them.

#ifndef INGOT_RUNTIME_ENGINE_CORE_SEGMENTS_H
#define INGOT_RUNTIME_ENGINE_CORE_SEGMENTS_H

#include "runtime/engine/core/Device.h"

#include <memory>

namespace ingot::runtime {

/// Cuts \p List at each Repeat, and has \p Dev prepare each flat piece once.
std::unique_ptr<PreparedList> prepareSegments(Device &Dev,
                                              const abi::CommandList &List);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CORE_SEGMENTS_H
