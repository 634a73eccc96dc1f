/// \file
/// Evaluates all expressions but calls.

#include "frontend/builtins/Indexing.h"
#include "frontend/builtins/Operators.h"
#include "frontend/elaborate/Elaborator.h"
#include "frontend/syntax/Limits.h"
#include "frontend/values/Printing.h"

using namespace mlir;

namespace ingot::frontend {

Argument Elaborator::evaluate(const ast::Expr &Expression) {
  Span Where = Expression.Where;
  auto Level = descend(Where);
  auto Blamed = blame(Where);
  return {std::visit([&](const auto &Node) { return evaluate(Node, Where); },
                     Expression.Node),
          Where};
}

Object Elaborator::evaluate(const ast::Literal &Node, Span) {
  return std::visit([](auto Value) { return Object(Value); }, Node.Value);
}

Object Elaborator::evaluate(const ast::Name &Node, Span Where) {
  return lookUpValue(Node.Text, Where);
}

static bool isPrintable(const Object &Value) {
  if (const List *Items = Value.list())
    return llvm::all_of(Items->Items, isPrintable);
  if (const auto *String = Value.getIf<Text>())
    return !String->IsTemplate;
  return Value.isNone() || Value.isNumber() || Value.is<Type>();
}

Object Elaborator::evaluate(const ast::String &Node, Span Where) {
  Object Result;
  for (const auto &Part : Node.Parts) {
    Object Piece;
    if (const auto *Plain = std::get_if<std::string>(&Part)) {
      Piece = makeText(*Plain, Where);
    } else {
      Argument Inserted = evaluate(*std::get<const ast::Expr *>(Part));
      bool IsText = Inserted.Value.is<Text>();
      if (!IsText && !isPrintable(Inserted.Value))
        Inserted.failExpected("a string, or a value known at compile time");
      Text Printed = IsText ? std::get<Text>(Inserted.Value)
                            : makeText(print(Inserted.Value), Where);
      Printed.IsJoined |= !IsText;
      Piece = Printed;
    }
    Result = Result.isNone()
                 ? Piece
                 : applyBinary(*this, ast::Operator::Add, {Result, Where},
                               {Piece, Where}, Where);
  }
  return Result;
}

Object Elaborator::evaluate(const ast::List &Node, Span Where) {
  std::vector<Object> Items;
  Items.reserve(Node.Items.size());
  for (const ast::Expr *Item : Node.Items)
    Items.push_back(evaluate(*Item).Value);
  return makeList(std::move(Items), Where);
}

Object Elaborator::evaluate(const ast::Record &Node, Span Where) {
  Record New;
  std::vector<Object> Values;
  for (auto [Key, Value] : Node.Entries) {
    Argument Name = evaluate(*Key);
    // The first wins among optimizer groups, but a field must mean one thing.
    auto [First, IsNew] =
        New.Places.try_emplace(Name.asString(), Values.size());
    Values.push_back(evaluate(*Value).Value);
    if (!IsNew && !Values.back().pointer<Optimizer>())
      failRepeated(Name.Where, "the field '" + Name.asString() + "'",
                   New.Names[First->second].second);
    New.Names.emplace_back(Name.asText(), Name.Where);
  }
  New.Values = makeList(std::move(Values), Where);
  return std::make_shared<const Record>(std::move(New));
}

Object Elaborator::evaluate(const ast::Unary &Node, Span Where) {
  Argument Operand = evaluate(*Node.Operand);
  return traceOperator(applyUnary(*this, Node.Op, Operand), Node.Op,
                       Operand.Value, Where);
}

Object Elaborator::evaluate(const ast::Binary &Node, Span Where) {
  Argument Lhs = evaluate(*Node.Lhs);
  bool IsLogical =
      Node.Op == ast::Operator::And || Node.Op == ast::Operator::Or;
  if (IsLogical && Lhs.Value.is<bool>() &&
      Lhs.asBool() == (Node.Op == ast::Operator::Or))
    return Lhs.Value;
  Argument Rhs = evaluate(*Node.Rhs);
  return traceOperator(applyBinary(*this, Node.Op, Lhs, Rhs, Where), Node.Op,
                       {Lhs.Value, Rhs.Value}, Where);
}

bool Elaborator::decide(const ast::Expr &Condition) {
  Argument Given = evaluate(Condition);
  if (Given.Value.tensor())
    fail(Given.Where,
         "'if' is decided at compile time, but this is {0}; choose with "
         "where(condition, a, b)",
         describe(Given.Value));
  return Given.asBool();
}

Object Elaborator::evaluate(const ast::Conditional &Node, Span) {
  return evaluate(decide(*Node.Condition) ? *Node.OnTrue : *Node.OnFalse).Value;
}

Object Elaborator::evaluate(const ast::Index &Node, Span Where) {
  Argument Base = evaluate(*Node.Base);
  std::vector<Subscript> Subscripts;
  for (const ast::Subscript &Item : Node.Subscripts) {
    auto Evaluate = [&](const ast::Expr *Part) {
      return Part ? evaluate(*Part) : Argument({}, Item.Where);
    };
    Subscripts.push_back({Item.Is, Item.Where, Evaluate(Item.Start),
                          Evaluate(Item.Stop), Evaluate(Item.Step)});
  }
  return traceIndex(applyIndex(*this, Base, Subscripts, Where), Base.Value,
                    Subscripts, Where);
}

Object Elaborator::evaluate(const ast::Member &Node, Span Where) {
  Argument Base = evaluate(*Node.Base);
  if (Base.Value.record())
    return Base.getField(Node.Field.text(), Node.Field);
  Value Tensor = Base.Value.tensor();
  if (!Tensor)
    Base.failExpected("a tensor or a record");
  StringRef Field = Node.Field.text();
  ArrayRef<int64_t> Sizes = nn::shapeOf(Tensor);
  if (Field == "shape")
    return makeList(std::vector<Object>(Sizes.begin(), Sizes.end()), Where);
  if (Field == "ndim")
    return nn::rankOf(Tensor);
  if (Field == "size")
    return nn::countOf(Tensor);
  if (Field == "dtype")
    return nn::elementOf(Tensor);
  if (findFunction(Field, Where))
    fail(Node.Field,
         "a tensor has no methods; write {0}(x, ...) or x |> {0}(...)", Field);
  fail(Node.Field, "a tensor has shape, ndim, size and dtype, but no '{0}'{1}",
       Field, suggest(Field, {"shape", "ndim", "size", "dtype"}));
}

} // namespace ingot::frontend
