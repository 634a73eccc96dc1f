/// \file
/// The second object of a build with `--find-nan`.

#ifndef INGOT_RUNTIME_ABI_PROBES_H
#define INGOT_RUNTIME_ABI_PROBES_H

#include "runtime/abi/probes.pb.h"

namespace ingot::abi {

/// An Image whose `Program` is a serialized Probes.
inline constexpr const char *ProbesSymbol = "IngotProbes";

} // namespace ingot::abi

#endif // INGOT_RUNTIME_ABI_PROBES_H
