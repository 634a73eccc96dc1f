/// \file
/// A slow interpreter that defines what the ops of nn mean. It shares no code
/// with the compiler: composites follow their definitions, and are never
/// decomposed. Everything is computed in f64, and only 16-bit results are
/// rounded.

#ifndef INGOT_TEST_REFERENCE_INTERPRETER_H
#define INGOT_TEST_REFERENCE_INTERPRETER_H

#include "test/reference/Tensor.h"

#include <map>
#include <string>

namespace ingot::reference {

/// The values of a module's globals, by symbol.
using Globals = std::map<std::string, Tensor>;

/// The results of any op on tensors but nn.grad, which autodiff must expand.
Tensors evaluate(mlir::Operation *Op, llvm::ArrayRef<Tensor> Operands);

/// The globals after \p Entry. \p Before holds every one that it reads.
Globals run(nn::EntryOp Entry, const Globals &Before);

} // namespace ingot::reference

#endif // INGOT_TEST_REFERENCE_INTERPRETER_H
