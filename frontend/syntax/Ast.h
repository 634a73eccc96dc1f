/// \file
/// The syntax tree. A name is the Span that spells it.

#ifndef INGOT_FRONTEND_SYNTAX_AST_H
#define INGOT_FRONTEND_SYNTAX_AST_H

#include "frontend/syntax/Source.h"

#include <deque>
#include <optional>
#include <variant>

namespace ingot::frontend::ast {

struct Expr;
struct Stmt;
using Block = std::vector<const Stmt *>;

enum class Operator : uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  Modulo,
  Power,
  Matmul,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  And,
  Or,
  Not,
  Negate,
  Plus
};

inline bool isComparison(Operator Op) {
  return Op >= Operator::Equal && Op <= Operator::GreaterEqual;
}

/// `none`, a boolean or a number.
struct Literal {
  std::variant<std::monostate, bool, int64_t, double> Value;
};
/// Pieces of text, and the expressions between them.
struct String {
  std::vector<std::variant<std::string, const Expr *>> Parts;
};
struct Name {
  llvm::StringRef Text;
};
struct List {
  std::vector<const Expr *> Items;
};
/// `{"name": value, ...}`.
struct Record {
  std::vector<std::pair<const Expr *, const Expr *>> Entries;
};
struct Unary {
  Operator Op;
  const Expr *Operand;
};
struct Binary {
  Operator Op;
  const Expr *Lhs, *Rhs;
};
struct Conditional {
  const Expr *Condition, *OnTrue, *OnFalse;
};
struct CallArgument {
  std::optional<Span> Keyword;
  const Expr *Value;
};
/// A pipe is parsed into the call that it stands for.
struct Call {
  const Expr *Callee;
  std::vector<CallArgument> Arguments;
};
/// One item between the brackets of an Index. Any of its parts may be null.
struct Subscript {
  enum class Kind : uint8_t { Single, Slice, Ellipsis };
  Kind Is = Kind::Single;
  Span Where;
  /// A Single has only this.
  const Expr *Start = nullptr;
  const Expr *Stop = nullptr, *Step = nullptr;
};
struct Index {
  const Expr *Base;
  std::vector<Subscript> Subscripts;
};
struct Member {
  const Expr *Base;
  Span Field;
};

struct Expr {
  Span Where;
  std::variant<Literal, String, Name, List, Record, Unary, Binary, Conditional,
               Call, Index, Member>
      Node;
};

/// `i32[2, 3]`, or a shape alone.
struct TensorType {
  std::optional<Span> Element;
  const Expr *Shape = nullptr;
};

struct Assign {
  std::vector<Span> Targets;
  const Expr *Value;
};
/// `state <- value`.
struct Update {
  Span Target;
  const Expr *Value;
};
/// `param` or `state`.
struct Declare {
  bool IsState;
  Span Name;
  TensorType Type;
  const Expr *Initializer;
};
struct For {
  std::vector<Span> Targets;
  const Expr *Items;
  Block Body;
};
struct If {
  const Expr *Condition;
  Block Then, Else;
};
struct Return {
  const Expr *Value;
};
/// `metric`, or with no name `minimize`. The mask and the globs after `for` may
/// be null.
struct Term {
  std::optional<Span> Name;
  const Expr *Value, *Mask, *Globs;
};
struct Output {
  const Expr *Value;
  std::optional<Span> Input;
};
/// A call on a line of its own.
struct Effect {
  const Expr *Value;
};

struct Stmt {
  Span Where;
  std::variant<Assign, Update, Declare, For, If, Return, Term, Output, Effect>
      Node;
};

struct Parameter {
  Span Name;
  const Expr *Default = nullptr;
};
/// `fn`, `optimizer` or `gradient`.
struct Function {
  enum class Kind : uint8_t { Plain, Optimizer, Gradient };
  bool isOptimizer() const { return Is == Kind::Optimizer; }

  Span Name;
  Kind Is = Kind::Plain;
  std::vector<Parameter> Parameters;
  Block Body;
};
/// `const`, `option` or `input`. An input's Value is its shape.
struct Global {
  enum class Kind : uint8_t { Constant, Option, Input };
  Kind Is;
  Span Name;
  const Expr *Value;
  /// Only an input has one.
  Span Element;
  /// Whether the first size of that shape follows `<=`.
  bool Varies = false;
};
/// `model`, `train`, `data train` or `data validation`.
struct Section {
  enum class Kind : uint8_t { Model, Train, TrainData, ValidationData };
  Kind Is;
  Span Where;
  Block Body;
};
struct Import {
  Span Where;
  std::string Path;
};
using Declaration = std::variant<Function, Global, Section, Import>;

/// Owns the nodes side by side, so that freeing a deep tree does not recurse.
struct Arena {
  std::deque<Expr> Expressions;
  std::deque<Stmt> Statements;
};

} // namespace ingot::frontend::ast

#endif // INGOT_FRONTEND_SYNTAX_AST_H
