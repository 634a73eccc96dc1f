/// \file
/// What can be learned from the templates without compiling a program.

#ifndef INGOT_COMPILER_TARGETS_CPU_TEMPLATES_H
#define INGOT_COMPILER_TARGETS_CPU_TEMPLATES_H

#include "compiler/targets/cpu/Processor.h"
#include "mlir/IR/BuiltinOps.h"

namespace ingot::cpu {

/// The scratch memory that a thread needs for the routines of \p Module. Only
/// the templates know, so it runs them on copies.
int64_t measureScratch(mlir::ModuleOp Module, const Processor &For);

} // namespace ingot::cpu

#endif // INGOT_COMPILER_TARGETS_CPU_TEMPLATES_H
