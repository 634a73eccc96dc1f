/// \file
/// The dialects that kernels are written in.

#ifndef INGOT_COMPILER_CODEGEN_DIALECTS_H
#define INGOT_COMPILER_CODEGEN_DIALECTS_H

#include "dialects/kernel/Ops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#endif // INGOT_COMPILER_CODEGEN_DIALECTS_H
