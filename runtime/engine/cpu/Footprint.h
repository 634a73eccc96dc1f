/// \file
/// The host memory that a CPU program takes.

#ifndef INGOT_RUNTIME_ENGINE_CPU_FOOTPRINT_H
#define INGOT_RUNTIME_ENGINE_CPU_FOOTPRINT_H

#include "runtime/abi/program.pb.h"
#include "runtime/support/HostLimits.h"

#include <cstdint>

namespace ingot::runtime {

/// What each thread needs for itself.
uint64_t scratchBytes(const abi::Program &Program);

/// At least 1, and otherwise as many of \p Cores as the program's memory budget
/// has scratch for.
unsigned threadsWithinBudget(const abi::Program &Program, unsigned Cores);

/// Throws, with the budget to build for, unless \p Replicas processes of
/// \p Threads threads each fit in \p Free.
void checkFits(const abi::Program &Program, unsigned Threads, unsigned Replicas,
               const FreeMemory &Free);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_CPU_FOOTPRINT_H
