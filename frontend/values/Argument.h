/// \file
/// Objects as calls take them, with the text to blame for a wrong one.

#ifndef INGOT_FRONTEND_VALUES_ARGUMENT_H
#define INGOT_FRONTEND_VALUES_ARGUMENT_H

#include "frontend/syntax/Diagnostics.h"
#include "frontend/values/Object.h"

namespace ingot::frontend {

/// An object and the text that gave it. Each `as` method reports an object of
/// another kind as the user's error.
struct Argument {
  Argument() = default;
  Argument(Object Value, Span Where, llvm::StringRef Name = {})
      : Value(std::move(Value)), Where(Where), Name(Name) {}

  Object Value;
  Span Where;
  /// What messages call it, if anything.
  llvm::StringRef Name;

  bool isNone() const { return Value.isNone(); }
  /// \p Other, blamed on the same text.
  Argument with(Object Other) const { return {std::move(Other), Where, Name}; }
  /// The argument, or \p Default if it is `none`.
  Argument valueOr(Object Default) const {
    return isNone() ? with(std::move(Default)) : *this;
  }

  bool asBool() const;
  int64_t asInteger() const;
  int64_t asIntegerIn(int64_t Least, int64_t Most) const;
  double asNumber() const;
  const Text &asText() const;
  const std::string &asString() const;
  /// Compares two strings, and marks no more of them as used than it must.
  bool hasSameString(const Argument &Other) const;
  llvm::ArrayRef<Object> asList() const;
  const Record &asRecord() const;
  /// Of a record. \p Where names it.
  Object getField(llvm::StringRef Field, Span Where) const;
  mlir::Type asType() const;
  /// A list of integers, or one alone.
  nn::Shape asIntegers() const;
  nn::Shape asShape() const;
  /// An axis of \p Sizes. A negative one counts from the end.
  int64_t asAxis(llvm::ArrayRef<int64_t> Sizes) const;

  [[noreturn]] void failExpected(const llvm::Twine &What) const;
};

/// An `optimizer` with all its arguments but the weight and the gradient.
struct Optimizer {
  const ast::Function *Rule;
  Span Where;
  std::vector<Argument> Arguments;
  /// The call, if the rule is the library's and the elaboration is traced.
  Origin From = 0;
};

struct OptimizerGroup {
  Argument Glob;
  const Optimizer *Chosen;
};
using OptimizerGroups = std::vector<OptimizerGroup>;

/// Refuses a shape that is empty or beyond the limits.
void checkShape(llvm::ArrayRef<int64_t> Sizes, Span Where);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_VALUES_ARGUMENT_H
