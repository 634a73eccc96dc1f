/// \file
/// The commands of a list as they run, turn by turn.

#ifndef INGOT_RUNTIME_ENGINE_CORE_UNROLLING_H
#define INGOT_RUNTIME_ENGINE_CORE_UNROLLING_H

#include "runtime/abi/program.pb.h"

#include <functional>
#include <span>
#include <vector>

namespace ingot::runtime {

using Commands = google::protobuf::RepeatedPtrField<abi::Command>;
/// The turn of each loop in progress, the outermost first.
using Turns = std::span<const uint64_t>;

/// Visits each command but a loop as often as it runs.
void unroll(const abi::Command &Whole,
            const std::function<void(const abi::Command &, Turns)> &Visit);

/// The slices that a launch, a gemm or a convolution may touch.
std::vector<const abi::Slice *> slicesOf(const abi::Command &Command);

/// How many commands run for \p Whole.
uint64_t countRuns(const abi::Command &Whole);
/// Whether a slice moves with \p Loop, which is in no other.
bool turnsDiffer(const abi::Loop &Loop);

/// Puts the slice, or each of the command's, where it is in that turn.
void moveTo(abi::Slice &Slice, Turns Now);
void moveTo(abi::Command &Command, Turns Now);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CORE_UNROLLING_H
