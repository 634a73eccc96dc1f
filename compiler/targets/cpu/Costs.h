/// \file
/// The time and memory that a CPU takes, before its code is generated.

#ifndef INGOT_COMPILER_TARGETS_CPU_COSTS_H
#define INGOT_COMPILER_TARGETS_CPU_COSTS_H

#include "compiler/targets/Target.h"
#include "compiler/targets/cpu/Processor.h"

namespace ingot::cpu {

/// Seconds of one core with 512-bit vectors, fitted to steps of GPTs and an MLP
/// at several micro-batches on an AMD Zen 5.
inline constexpr double PerMatmulFlop = 5.9e-12, PerAttentionFlop = 1e-11,
                        PerInstruction = 4e-12, PerPacked = 8e-11,
                        PerByte = 5e-12, PerLaunch = 3e-8;

double estimateSeconds(const Work &Kernel, const Processor &For,
                       unsigned Cores);

int64_t roundToPages(int64_t Bytes);

/// The scratch memory of \p Cores threads and of MPI, and the program itself.
Target::Overhead measureOverhead(mlir::ModuleOp Module, const Processor &For,
                                 unsigned Cores);

} // namespace ingot::cpu

#endif // INGOT_COMPILER_TARGETS_CPU_COSTS_H
