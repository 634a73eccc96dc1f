/// \file
/// The target whose kernels are the host's own machine code.

#ifndef INGOT_COMPILER_TARGETS_CPU_CPUTARGET_H
#define INGOT_COMPILER_TARGETS_CPU_CPUTARGET_H

#include "compiler/targets/Target.h"
#include "compiler/targets/cpu/Processor.h"

namespace ingot::cpu {

TargetRef makeTarget(Processor For);

} // namespace ingot::cpu

#endif // INGOT_COMPILER_TARGETS_CPU_CPUTARGET_H
