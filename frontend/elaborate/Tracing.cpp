/// \file
/// Which of the things that the elaborator does become nodes of a CallTrace.
/// The names that they get here are part of the stored format.

#include "frontend/builtins/Indexing.h"
#include "frontend/elaborate/Elaborator.h"

using namespace mlir;

namespace ingot::frontend {

Object Elaborator::traceSource(const Object &Result, StringRef Kind,
                               ArrayRef<CallTrace::Operand> Facts) {
  return Trace ? Trace->mark(Result, Trace->add(Kind, Facts)) : Result;
}

static StringRef nameOf(ast::Operator Op) {
  using enum ast::Operator;
  static const std::map<ast::Operator, StringRef> Names = {
      {Add, "+"},       {Subtract, "-"},      {Multiply, "*"},
      {Divide, "/"},    {FloorDivide, "//"},  {Modulo, "%"},
      {Power, "**"},    {Matmul, "@"},        {Equal, "=="},
      {NotEqual, "!="}, {Less, "<"},          {LessEqual, "<="},
      {Greater, ">"},   {GreaterEqual, ">="}, {And, "and"},
      {Or, "or"},       {Not, "not"},         {Negate, "-x"},
      {Plus, "+x"}};
  return Names.at(Op);
}

// Operators on lists only move tensors about, which keep their origins.
Object Elaborator::traceOperator(Object Result, ast::Operator Op,
                                 ArrayRef<Object> Operands, Span Where) {
  if (!traces(Where) || !Result.tensor())
    return Result;
  bool Commutes = Op == ast::Operator::Add || Op == ast::Operator::Multiply;
  SmallVector<CallTrace::Operand> Named;
  for (const Object &Operand : Operands)
    Named.emplace_back(Named.empty() || Commutes ? "left" : "right", Operand);
  return Trace->mark(Result, Trace->add(nameOf(Op), Named, Paths.qualify()));
}

Object Elaborator::traceIndex(Object Result, const Object &Base,
                              ArrayRef<Subscript> Subscripts, Span Where) {
  if (!traces(Where) || !Result.tensor())
    return Result;
  std::vector<Object> Items;
  for (const Subscript &Each : Subscripts) {
    bool IsSingle = Each.Is == ast::Subscript::Kind::Single;
    bool IsSlice = Each.Is == ast::Subscript::Kind::Slice;
    Items.push_back(makeList(
        {IsSingle, IsSlice, Each.Start.Value, Each.Stop.Value, Each.Step.Value},
        Where));
  }
  Object At = makeList(std::move(Items), Where);
  if ((Base.list() || Base.record()) && !At.holdsTensor() && Result.From != 0)
    return Result;
  return Trace->mark(
      Result, Trace->add("[]", {{"x", Base}, {"at", At}}, Paths.qualify()));
}

Elaborator::Effects Elaborator::effects() const {
  return {Declarations, Updates, Shared.Known.RandomStreams.size()};
}

Object Elaborator::traceCall(Object Result, StringRef Callee,
                             std::vector<CallTrace::Operand> Changed,
                             const Effects &Before) {
  Effects After = effects();
  bool Writes = After.Updates != Before.Updates;
  if (!Result.holdsTensor() && !Writes)
    return Result;
  // A name matters only as the path of the tensors that the call declares.
  if (After.Declarations != Before.Declarations)
    Changed.emplace_back("name", makeText(Paths.qualify(), UserWhere));
  Origin Call = Trace->add(Callee, Changed, Paths.qualify());
  if (After.Draws != Before.Draws)
    Trace->distinguish(Call);
  if (Writes)
    Trace->addEffect(Call);
  return Trace->mark(Result, Call);
}

bool Elaborator::isDefault(const Object &Given, const ast::Expr *Default) {
  if (!Default || Given.holdsTensor())
    return false;
  // `training` has no value outside the model, but can be passed one there.
  try {
    return Trace->hash(evaluate(*Default).Value) == Trace->hash(Given);
  } catch (const ModelError &) {
    return false;
  }
}

} // namespace ingot::frontend
