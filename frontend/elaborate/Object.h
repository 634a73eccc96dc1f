/// \file
/// What an expression evaluates to.

#ifndef INGOT_FRONTEND_ELABORATE_OBJECT_H
#define INGOT_FRONTEND_ELABORATE_OBJECT_H

#include "dialects/nn/Ops.h"
#include "frontend/syntax/Ast.h"
#include "frontend/syntax/Diagnostics.h"

#include <memory>

namespace ingot::frontend {

struct Builtin;
struct List;
struct Optimizer;
struct OptimizerGroup;

/// A string. One that holds an option is not known until the run starts.
struct Text {
  /// For a template, in the notation of exec.reader.
  std::shared_ptr<const std::string> Characters;
  bool IsTemplate = false;

  /// The string in the notation of exec.reader.
  std::string asTemplate() const;
};

/// A call of a reader such as `idx`, which a `data` block binds to inputs.
struct Reader {
  llvm::StringRef Kind;
  Text Path;
  /// Its other arguments, as exec.reader has them.
  mlir::NamedAttrList Settings;
};

using OptimizerGroups = std::vector<OptimizerGroup>;

/// Immutable, and cheap to copy. All but a tensor (mlir::Value) and a template
/// are known at compile time. A raw pointer is into the program or the
/// elaborator. An mlir::Type is an element type.
class Object : public std::variant<std::monostate, bool, int64_t, double, Text,
                                   std::shared_ptr<const List>, mlir::Value,
                                   mlir::Type, const ast::Function *,
                                   const Builtin *, const Optimizer *,
                                   const OptimizerGroups *, const Reader *> {
public:
  using variant::variant;

  template <typename T>
  bool is() const {
    return std::holds_alternative<T>(*this);
  }
  template <typename T>
  const T *getIf() const {
    return std::get_if<T>(this);
  }
  /// The pointer of type \p T that it holds, or null.
  template <typename T>
  const T *pointer() const {
    return is<const T *>() ? std::get<const T *>(*this) : nullptr;
  }
  /// These are null for any other kind of object.
  mlir::Value tensor() const;
  const List *list() const;

  bool isNone() const { return is<std::monostate>(); }
  bool isCallable() const {
    return pointer<ast::Function>() || pointer<Builtin>();
  }
  /// A boolean counts as 0 or 1.
  bool isNumber() const { return is<bool>() || is<int64_t>() || is<double>(); }
  /// The value of a number, and that of one which is no double.
  double real() const;
  int64_t integer() const;
};

struct List {
  std::vector<Object> Items;
  /// The levels of lists, and the items on all of them.
  unsigned Depth = 1;
  int64_t Weight = 0;
};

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
  llvm::ArrayRef<Object> asList() const;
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
};

struct OptimizerGroup {
  Argument Glob;
  const Optimizer *Chosen;
};

/// Refuses a shape that is empty or beyond the limits.
void checkShape(llvm::ArrayRef<int64_t> Sizes, Span Where);

/// \p Name is among ElementTypeNames.
mlir::Type getElementType(mlir::MLIRContext &Context, llvm::StringRef Name);

/// These spell things as a model file does.
std::string spellShape(llvm::ArrayRef<int64_t> Sizes);
std::string spellType(mlir::Type ElementOrTensor);
std::string spell(const Object &Value);
inline std::string spellShape(mlir::Value V) {
  return spellShape(nn::shapeOf(V));
}

/// A phrase for messages, such as "a tensor f32[2, 3]".
std::string describe(const Object &Value);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_ELABORATE_OBJECT_H
