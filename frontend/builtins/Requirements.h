/// \file
/// Range checks that hold constants and options to one rule.

#ifndef INGOT_FRONTEND_BUILTINS_REQUIREMENTS_H
#define INGOT_FRONTEND_BUILTINS_REQUIREMENTS_H

#include "frontend/values/Environment.h"

namespace ingot::frontend {

/// Refuses the program unless \p Holds: at once if that is a boolean, and when
/// the run starts if it is a tensor that follows from options, `step` and
/// `steps` alone. Any other tensor passes. \p Message is strings, and the
/// values to show between them.
void require(Environment &E, const Argument &Holds,
             llvm::ArrayRef<Object> Message);

/// Requires each comparison of \p Given with a limit, which \p Expected puts in
/// words.
void requireRange(Environment &E, const Argument &Given,
                  llvm::ArrayRef<std::pair<ast::Operator, double>> Limits,
                  llvm::StringRef Expected);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_BUILTINS_REQUIREMENTS_H
