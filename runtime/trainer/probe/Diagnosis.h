/// \file
/// Tells the user where a value that is not finite began.

#ifndef INGOT_RUNTIME_TRAINER_PROBE_DIAGNOSIS_H
#define INGOT_RUNTIME_TRAINER_PROBE_DIAGNOSIS_H

#include "runtime/trainer/probe/Trail.h"

#include <functional>

namespace ingot::runtime {

/// Names the sample that holds an input's element at a flat position.
using SampleNamer = std::function<std::string(const abi::Tensor &, uint64_t)>;

/// Empty if \p Found holds nothing.
std::string diagnose(const Trail &Found, const abi::Probes &Probes,
                     const SampleNamer &NameSample);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_PROBE_DIAGNOSIS_H
