/// \file
/// Operators on compile-time values, which follow Python's.

#include "frontend/builtins/Operators.h"

#include "frontend/builtins/Conversion.h"
#include "frontend/syntax/Limits.h"
#include "frontend/values/Printing.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <cmath>

using namespace mlir;

namespace ingot::frontend {

using ast::Operator;

double requireDefined(double Number, Span Where) {
  if (std::isnan(Number))
    fail(Where, "the result is not a number");
  return Number;
}

static int64_t requireFit(std::optional<int64_t> Number, Span Where) {
  if (!Number)
    fail(Where, "the result does not fit in a 64-bit integer");
  return *Number;
}

static int64_t raise(int64_t Base, int64_t Exponent, Span Where) {
  if (Exponent <= 1)
    return Exponent == 0 ? 1 : Base;
  int64_t Root = raise(Base, Exponent / 2, Where);
  int64_t Square = requireFit(llvm::checkedMul(Root, Root), Where);
  return Exponent % 2 == 0 ? Square
                           : requireFit(llvm::checkedMul(Square, Base), Where);
}

static int64_t applyToIntegers(Operator Op, int64_t A, int64_t B, Span Where) {
  switch (Op) {
  case Operator::Add:
    return requireFit(llvm::checkedAdd(A, B), Where);
  case Operator::Subtract:
    return requireFit(llvm::checkedSub(A, B), Where);
  case Operator::Multiply:
    return requireFit(llvm::checkedMul(A, B), Where);
  case Operator::FloorDivide:
    return B == -1 ? requireFit(llvm::checkedMul(A, B), Where)
                   : llvm::divideFloorSigned(A, B);
  case Operator::Modulo: {
    int64_t Rest = B == -1 ? 0 : A % B;
    return Rest != 0 && (Rest < 0) != (B < 0) ? Rest + B : Rest;
  }
  default:
    return raise(A, B, Where);
  }
}

static double applyToReals(Operator Op, double A, double B) {
  switch (Op) {
  case Operator::Add:
    return A + B;
  case Operator::Subtract:
    return A - B;
  case Operator::Multiply:
    return A * B;
  case Operator::Divide:
    return A / B;
  case Operator::FloorDivide:
    return std::round((A - applyToReals(Operator::Modulo, A, B)) / B);
  case Operator::Modulo: {
    double Rest = std::fmod(A, B);
    return Rest != 0 && (Rest < 0) != (B < 0) ? Rest + B : Rest;
  }
  default:
    return std::pow(A, B);
  }
}

static std::partial_ordering order(const Object &A, const Object &B) {
  if (A.is<double>() || B.is<double>())
    return A.real() <=> B.real();
  return A.integer() <=> B.integer();
}

static Object applyToNumbers(Operator Op, const Object &A, const Object &B,
                             Span Where) {
  if (Op == Operator::Less || Op == Operator::GreaterEqual)
    return std::is_lt(order(A, B)) == (Op == Operator::Less);
  if (Op == Operator::Greater || Op == Operator::LessEqual)
    return std::is_gt(order(A, B)) == (Op == Operator::Greater);
  bool Divides = Op == Operator::Divide || Op == Operator::FloorDivide ||
                 Op == Operator::Modulo;
  bool Inverts = Op == Operator::Power && B.real() < 0;
  if ((Divides && B.real() == 0) || (Inverts && A.real() == 0))
    fail(Where, "division by zero");
  if (A.is<double>() || B.is<double>() || Op == Operator::Divide || Inverts)
    return requireDefined(applyToReals(Op, A.real(), B.real()), Where);
  return applyToIntegers(Op, A.integer(), B.integer(), Where);
}

static bool areEqual(Environment &E, const Argument &Lhs, const Argument &Rhs) {
  const Object &A = Lhs.Value, &B = Rhs.Value;
  E.spend(1, Lhs.Where);
  if (A.isNone() || B.isNone())
    return A.isNone() && B.isNone();
  if (A.tensor() || B.tensor())
    fail(Lhs.Where,
         "lists that hold tensors cannot be compared at compile time");
  if (A.isNumber() && B.isNumber())
    return std::is_eq(order(A, B));
  if (A.is<Text>() && B.is<Text>())
    return Lhs.hasSameString(Rhs);
  if (A.list() && B.list())
    return std::ranges::equal(Lhs.asList(), Rhs.asList(),
                              [&](const Object &X, const Object &Y) {
                                return areEqual(E, Lhs.with(X), Rhs.with(Y));
                              });
  if (const Record *Own = A.record(), *Other = B.record(); Own && Other)
    return Own->Names.size() == Other->Names.size() &&
           llvm::all_of(Own->Places.keys(), [&](StringRef Name) {
             return Other->find(Name) && areEqual(E, Lhs.with(*Own->find(Name)),
                                                  Rhs.with(*Other->find(Name)));
           });
  if (A.is<Type>() && B.is<Type>())
    return Lhs.asType() == Rhs.asType();
  return A.isCallable() && A.pointer<Builtin>() == B.pointer<Builtin>() &&
         A.pointer<ast::Function>() == B.pointer<ast::Function>();
}

static Object joinTexts(Environment &E, const Text &A, const Text &B,
                        Span Where) {
  Text Joined = A.IsTemplate || B.IsTemplate
                    ? E.makeText(A.asTemplate() + B.asTemplate(), Where,
                                 /*IsTemplate=*/true)
                    : E.makeText(*A.Characters + *B.Characters, Where);
  Joined.IsJoined = true;
  return Joined;
}

static Object repeatList(Environment &E, ArrayRef<Object> Items,
                         const Argument &Count, Span Where) {
  std::vector<Object> All;
  int64_t Times = Count.asIntegerIn(0, limits::ListItems);
  // Stops once makeList is sure to refuse.
  for (; Times > 0 && !Items.empty() && std::ssize(All) <= limits::ListItems;
       --Times)
    llvm::append_range(All, Items);
  return E.makeList(std::move(All), Where);
}

static bool holdsTensor(const Argument &Lhs, const Argument &Rhs) {
  return Lhs.Value.tensor() || Rhs.Value.tensor();
}

Object applyBinary(Environment &E, Operator Op, const Argument &Lhs,
                   const Argument &Rhs, Span Where) {
  const Object &A = Lhs.Value, &B = Rhs.Value;
  bool IsEquality = Op == Operator::Equal || Op == Operator::NotEqual;
  if (IsEquality && (!holdsTensor(Lhs, Rhs) || A.isNone() || B.isNone()))
    return areEqual(E, Lhs, Rhs) == (Op == Operator::Equal);
  if (holdsTensor(Lhs, Rhs) || Op == Operator::Matmul)
    return applyToTensors(E, Op, Lhs, Rhs, Where);
  if (Op == Operator::And || Op == Operator::Or) {
    bool First = Lhs.asBool(), Second = Rhs.asBool();
    return Op == Operator::And ? First && Second : First || Second;
  }
  if (A.isNumber() && B.isNumber())
    return applyToNumbers(Op, A, B, Where);
  if (Op == Operator::Add && A.is<Text>() && B.is<Text>())
    return joinTexts(E, Lhs.asText(), Rhs.asText(), Where);
  if (Op == Operator::Add && A.list() && B.list())
    return E.joinLists(*A.list(), *B.list(), Where);
  if (Op == Operator::Multiply && A.list() && B.is<int64_t>())
    return repeatList(E, Lhs.asList(), Rhs, Where);
  fail(Where, "this operator does not apply to {0} and {1}", describe(A),
       describe(B));
}

Object applyUnary(Environment &E, Operator Op, const Argument &Operand) {
  if (Op == Operator::Not) {
    if (!Operand.Value.tensor())
      return !Operand.asBool();
    return E.builder().make<nn::NotOp>(toBooleans(E, Operand));
  }
  if (Operand.Value.isNumber())
    return applyToNumbers(Operator::Multiply, Operand.Value,
                          int64_t{Op == Operator::Negate ? -1 : 1},
                          Operand.Where);
  if (!Operand.Value.tensor())
    Operand.failExpected("a tensor or a number");
  Value Numbers = promote(E, Operand, AtLeast::Integer).front();
  return Op == Operator::Negate ? E.builder().make<nn::NegOp>(Numbers)
                                : Numbers;
}

} // namespace ingot::frontend
