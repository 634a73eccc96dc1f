/// \file
/// What an expression evaluates to.

#ifndef INGOT_FRONTEND_VALUES_OBJECT_H
#define INGOT_FRONTEND_VALUES_OBJECT_H

#include "dialects/nn/Ops.h"
#include "frontend/syntax/Ast.h"
#include "frontend/syntax/Snapshot.h"
#include "frontend/values/Findings.h"
#include "llvm/ADT/StringMap.h"

#include <memory>

namespace ingot::frontend {

struct Builtin;
struct List;
struct Optimizer;
struct Record;

/// A string. One that holds an option is not known until the run starts.
struct Text {
  /// For a template, in the notation of exec.reader.
  std::shared_ptr<const std::string> Characters;
  bool IsTemplate = false;
  /// Whether it was made of several strings.
  bool IsJoined = false;
  UsedTexts *Used = nullptr;

  /// Notes that the program depends on its characters. Redaction hides the
  /// strings that reach no such call.
  void markUsed() const {
    if (Used)
      Used->insert(*Characters);
  }

  /// The string in the notation of exec.reader.
  std::string asTemplate() const;
};

/// A call of a reader such as `idx`, which a `data` block binds to inputs.
struct Reader {
  llvm::StringRef Kind;
  Text Path;
  /// Its other arguments: one of the formats that exec.reader takes.
  mlir::Attribute Format;
  /// Whether windows() has been applied to it.
  bool Windows = false;
};

/// Stands for `crop = true` until the input's shape is known.
inline constexpr int64_t CropByShape = -1;

/// Immutable, and cheap to copy. All but a tensor (mlir::Value) and a template
/// are known at compile time. A raw pointer is into the program or the
/// elaborator. An mlir::Type is an element type, and an mlir::Attribute a kind
/// of holdout.
class Object
    : public std::variant<std::monostate, bool, int64_t, double, Text,
                          std::shared_ptr<const List>, mlir::Value, mlir::Type,
                          mlir::Attribute, const ast::Function *,
                          const Builtin *, const Optimizer *,
                          std::shared_ptr<const Record>, const Reader *> {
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
  const Record *record() const;

  /// Whether it is a tensor, or a list or a record with one on some level.
  bool holdsTensor() const;
  bool isNone() const { return is<std::monostate>(); }
  bool isCallable() const {
    return pointer<ast::Function>() || pointer<Builtin>();
  }
  /// A boolean counts as 0 or 1.
  bool isNumber() const { return is<bool>() || is<int64_t>() || is<double>(); }
  /// The value of a number, and that of one which is no double.
  double real() const;
  int64_t integer() const;

  /// What made a tensor, in an elaboration that is traced.
  Origin From = 0;
};

struct List {
  /// The start of Storage, whose spare room the next longer list takes. So a
  /// loop that appends costs what it adds.
  llvm::ArrayRef<Object> Items;
  std::shared_ptr<std::vector<Object>> Storage;
  /// The levels of lists, and the items on all of them.
  unsigned Depth = 1;
  int64_t Weight = 0;
  bool HoldsTensor = false;
};

struct Record {
  /// The value of the field \p Name, or null.
  const Object *find(llvm::StringRef Name) const;

  /// Each field's name, and where that is written.
  std::vector<std::pair<Text, Span>> Names;
  llvm::StringMap<size_t> Places;
  /// A list.
  Object Values;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_VALUES_OBJECT_H
