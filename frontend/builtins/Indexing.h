/// \file
/// Subscripts of lists, as in Python, and of tensors, as in NumPy.

#ifndef INGOT_FRONTEND_BUILTINS_INDEXING_H
#define INGOT_FRONTEND_BUILTINS_INDEXING_H

#include "frontend/values/Environment.h"

namespace ingot::frontend {

/// An evaluated ast::Subscript. A part that was left out is `none`.
struct Subscript {
  ast::Subscript::Kind Is;
  Span Where;
  Argument Start, Stop, Step;
};

Object applyIndex(Environment &E, const Argument &Base,
                  llvm::ArrayRef<Subscript> Subscripts, Span Where);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_BUILTINS_INDEXING_H
