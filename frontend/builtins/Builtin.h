/// \file
/// The functions that the language cannot spell itself.

#ifndef INGOT_FRONTEND_BUILTINS_BUILTIN_H
#define INGOT_FRONTEND_BUILTINS_BUILTIN_H

#include "frontend/values/CallTrace.h"
#include "frontend/values/Environment.h"

namespace ingot::frontend {

struct BuiltinCall {
  Environment &E;
  nn::Builder &B;
  llvm::StringRef Name;
  Span Where;
  /// One for each parameter. One that was left out is its default, or `none`.
  llvm::SmallVector<Argument, 4> Arguments;
  /// Those beyond the required ones, if it takes the rest.
  std::vector<Argument> Rest = {};
  /// What the call's node in a trace is made of.
  std::vector<CallTrace::Operand> Traced = {};

  const Argument &operator[](size_t Position) const {
    return Arguments[Position];
  }
};

/// It checks its arguments in full before it builds an op on them.
struct Builtin {
  llvm::StringRef Name;
  llvm::SmallVector<llvm::StringRef, 4> Parameters;
  /// How many of the first parameters must be given.
  size_t Required = 0;
  Object (*Run)(BuiltinCall &) = nullptr;
  /// What stands in for `none`, and so makes the same model as leaving it out.
  llvm::SmallVector<CallTrace::Operand, 2> Defaults = {};
  /// Whether it only hands a value on, and so has no part in a fingerprint.
  bool IsHint = false;
  /// If so, its optional parameters are given only by name.
  bool TakesRest = false;

  Object getDefault(llvm::StringRef Parameter) const;
};

const Builtin *findBuiltin(llvm::StringRef Name);
std::vector<llvm::StringRef> getBuiltinNames();

// The families, a file for each. `tools/reference` makes the manual's entries
// from the comments in their tables, and checks each against its parameters.
std::vector<Builtin> getCompositeBuiltins();
std::vector<Builtin> getDerivedBuiltins();
std::vector<Builtin> getEinsumBuiltins();
std::vector<Builtin> getElementwiseBuiltins();
std::vector<Builtin> getLanguageBuiltins();
std::vector<Builtin> getLoopBuiltins();
std::vector<Builtin> getOrderingBuiltins();
std::vector<Builtin> getReaderBuiltins();
std::vector<Builtin> getReductionBuiltins();
std::vector<Builtin> getShapeBuiltins();
std::vector<Builtin> getSourceBuiltins();
std::vector<Builtin> getWindowBuiltins();

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_BUILTINS_BUILTIN_H
