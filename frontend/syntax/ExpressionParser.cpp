#include "frontend/syntax/ExpressionParser.h"

#include "frontend/syntax/Diagnostics.h"
#include "frontend/syntax/Limits.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <array>
#include <charconv>
#include <cmath>

using namespace llvm;

namespace ingot::frontend {

using ast::Expr;
using ast::Operator;

namespace {

enum Precedence : uint8_t {
  Or,
  And,
  Not,
  Comparison,
  Sum,
  Product,
  Sign,
  Power
};

struct Infix {
  StringRef Spelling;
  Operator Op;
  Precedence Level;
};

constexpr auto Infixes = std::to_array<Infix>({
    {"or", Operator::Or, Or},
    {"and", Operator::And, And},
    {"==", Operator::Equal, Comparison},
    {"!=", Operator::NotEqual, Comparison},
    {"<", Operator::Less, Comparison},
    {"<=", Operator::LessEqual, Comparison},
    {">", Operator::Greater, Comparison},
    {">=", Operator::GreaterEqual, Comparison},
    {"+", Operator::Add, Sum},
    {"-", Operator::Subtract, Sum},
    {"*", Operator::Multiply, Product},
    {"/", Operator::Divide, Product},
    {"//", Operator::FloorDivide, Product},
    {"%", Operator::Modulo, Product},
    {"@", Operator::Matmul, Product},
    {"**", Operator::Power, Power},
});

} // namespace

static const Infix *findInfix(const Token &Next) {
  const auto *Found = find_if(
      Infixes, [&](const Infix &I) { return I.Spelling == Next.text(); });
  return Found == Infixes.end() ? nullptr : Found;
}

const Expr *ExpressionParser::parseWhole() {
  const Expr *Whole = parseExpression();
  if (!at(Token::Kind::End))
    failExpected("the end of the expression");
  return Whole;
}

const Expr *ExpressionParser::parseExpressions() {
  const Expr *First = parseExpression();
  if (!at(","))
    return First;
  ast::List All{{First}};
  while (takeIf(","))
    All.Items.push_back(parseExpression());
  return make(First->Where.join(previous()), std::move(All));
}

const Expr *ExpressionParser::parseExpression() {
  const Expr *Result = parseConditional();
  while (takeIf("|>"))
    Result = parsePipeStage(Result);
  return Result;
}

const Expr *ExpressionParser::parsePipeStage(const Expr *Piped) {
  auto Level = nest();
  skipNewlines();
  const Expr *Stage = parsePostfix();
  const auto *Written = std::get_if<ast::Call>(&Stage->Node);
  if (!Written)
    fail(Stage->Where, "expected a call after '|>', as in 'x |> f()'");
  if (findInfix(peek()))
    fail(peek().Where, "'|>' has the lowest precedence; put the pipe in "
                       "brackets to use its result");
  ast::Call Full = *Written;
  Full.Arguments.insert(Full.Arguments.begin(), {std::nullopt, Piped});
  return make(Stage->Where, std::move(Full));
}

const Expr *ExpressionParser::parseConditional() {
  const Expr *OnTrue = parseBinary(Or);
  if (!takeIf("if"))
    return OnTrue;
  auto Level = nest();
  const Expr *Condition = parseBinary(Or);
  expect("else");
  const Expr *OnFalse = parseConditional();
  return make(OnTrue->Where.join(OnFalse->Where),
              ast::Conditional{Condition, OnTrue, OnFalse});
}

const Expr *ExpressionParser::parseBinary(int Lowest) {
  auto Level = nest();
  const Expr *Lhs = parsePrefix();
  bool Compared = false;
  while (const Infix *Found = findInfix(peek())) {
    if (Found->Level < Lowest)
      break;
    Span Where = take();
    if (Found->Level == Comparison && std::exchange(Compared, true))
      fail(Where, "comparisons do not chain; join them with 'and'");
    skipNewlines();
    // A power groups to the right.
    const Expr *Rhs =
        parseBinary(Found->Level == Power ? Power : Found->Level + 1);
    Lhs = make(Where.join(Lhs->Where).join(previous()),
               ast::Binary{Found->Op, Lhs, Rhs});
  }
  return Lhs;
}

const Expr *ExpressionParser::parsePrefix() {
  std::optional<Operator> Op =
      StringSwitch<std::optional<Operator>>(peek().text())
          .Case("not", Operator::Not)
          .Case("-", Operator::Negate)
          .Case("+", Operator::Plus)
          .Default(std::nullopt);
  if (!Op)
    return parsePostfix();
  Span Where = take();
  const Expr *Operand = parseBinary(Op == Operator::Not ? Not : Sign);
  return make(Where.join(previous()), ast::Unary{*Op, Operand});
}

const Expr *ExpressionParser::parsePostfix() {
  const Expr *Base = parsePrimary();
  while (true) {
    if (at("(")) {
      Base = parseCall(Base);
    } else if (at("[")) {
      ast::Index Node{Base, {}};
      Span Where = parseItems(
          take(), [&] { Node.Subscripts.push_back(parseSubscript()); });
      if (Node.Subscripts.empty())
        fail(Where, "expected an index between the brackets");
      Base = make(Where.join(Base->Where), std::move(Node));
    } else if (takeIf(".")) {
      Span Field = expectName();
      Base = make(Field.join(Base->Where), ast::Member{Base, Field});
    } else {
      return Base;
    }
  }
}

const Expr *ExpressionParser::parseCall(const Expr *Callee) {
  ast::Call Node{Callee, {}};
  Span Brackets = parseItems(take(), [&] {
    if (Node.Arguments.size() == limits::Arguments)
      fail(peek().Where, "a call may have at most {0} arguments",
           limits::Arguments);
    std::optional<Span> Keyword;
    if (at(Token::Kind::Name) && at("=", 1)) {
      Keyword = take();
      take();
    } else if (!Node.Arguments.empty() && Node.Arguments.back().Keyword) {
      fail(peek().Where, "a positional argument cannot follow a named one");
    }
    Node.Arguments.push_back({Keyword, parseExpression()});
  });
  return make(Callee->Where.join(Brackets), std::move(Node));
}

ast::Subscript ExpressionParser::parseSubscript() {
  ast::Subscript Item;
  Item.Where = peek().Where;
  if (takeIf("...")) {
    Item.Is = ast::Subscript::Kind::Ellipsis;
    return Item;
  }
  auto ParseBound = [&] {
    return at(":") || at(",") || at("]") ? nullptr : parseExpression();
  };
  if (!at(":"))
    Item.Start = parseExpression();
  if (takeIf(":")) {
    Item.Is = ast::Subscript::Kind::Slice;
    Item.Stop = ParseBound();
    if (takeIf(":"))
      Item.Step = ParseBound();
  }
  Item.Where = Item.Where.join(previous());
  return Item;
}

const Expr *ExpressionParser::parsePrimary() {
  if (at(Token::Kind::Name)) {
    Span Where = take();
    return make(Where, ast::Name{Where.text()});
  }
  if (at(Token::Kind::Number))
    return parseNumber();
  if (at(Token::Kind::String))
    return parseString();
  if (at("(") || at("["))
    return parseBracketed();
  if (at("{"))
    return parseRecord();
  if (takeIf("true") || takeIf("false"))
    return make(previous(), ast::Literal{previous().text() == "true"});
  if (takeIf("none") || takeIf("None"))
    return make(previous(), ast::Literal{});
  if (at("<=") && llvm::is_contained({"[", ","}, previous().text()))
    fail(peek().Where, "only the first axis of an input may vary in length");
  failExpected("an expression");
}

/// Round brackets make a list too, unless they hold one item and no comma.
const Expr *ExpressionParser::parseBracketed() {
  bool IsRound = at("(");
  bool HasComma = false;
  ast::List Node;
  Span Where = parseItems(take(), [&] {
    Node.Items.push_back(parseExpression());
    HasComma |= at(",");
  });
  if (!IsRound || HasComma || Node.Items.empty())
    return make(Where, std::move(Node));
  // An expression is made after its parts, so the item is the newest node.
  Expr &Inner = Nodes.Expressions.back();
  assert(&Inner == Node.Items.front());
  Inner.Where = Inner.Where.join(Where);
  return &Inner;
}

const Expr *ExpressionParser::parseRecord() {
  ast::Record Node;
  Span Where = parseItems(take(), [&] {
    const Expr *Key = parseExpression();
    expect(":");
    skipNewlines();
    Node.Entries.emplace_back(Key, parseExpression());
  });
  return make(Where, std::move(Node));
}

/// The bytes in a unit such as `GiB`, or 0 if \p Word is none.
static double getUnit(StringRef Word) {
  size_t Exponent = StringRef("KMGT").find(Word.take_front());
  if (Word.empty() || Exponent == StringRef::npos)
    return 0;
  double Base = StringSwitch<double>(Word.drop_front())
                    .Case("iB", 1024)
                    .Case("B", 1000)
                    .Default(0);
  return std::pow(Base, Exponent + 1);
}

template <typename T>
static T readNumber(std::string Digits, Span Where) {
  llvm::erase(Digits, '_');
  T Number{};
  const char *End = Digits.data() + Digits.size();
  auto [Stop, Problem] = std::from_chars(Digits.data(), End, Number);
  if (Stop != End)
    fail(Where, "this is not a number");
  if (Problem != std::errc())
    fail(Where, "this number does not fit in 64 bits");
  return Number;
}

const Expr *ExpressionParser::parseNumber() {
  Span Where = take();
  StringRef Digits = Where.text();
  size_t Letters = Digits.find_first_of("KMGT");
  double Unit = getUnit(Digits.substr(Letters));
  if (Unit != 0) {
    Digits = Digits.take_front(Letters);
  } else if (at(Token::Kind::Name) && getUnit(peek().text()) != 0) {
    Unit = getUnit(peek().text());
    Where = Where.join(take());
  }
  if (Unit != 0) {
    double Bytes = std::round(readNumber<double>(Digits.str(), Where) * Unit);
    if (Bytes >= 0x1p63)
      fail(Where, "this number does not fit in 64 bits");
    return make(Where, ast::Literal{static_cast<int64_t>(Bytes)});
  }
  if (Digits.find_first_of(".eE") == StringRef::npos)
    return make(Where, ast::Literal{readNumber<int64_t>(Digits.str(), Where)});
  return make(Where, ast::Literal{readNumber<double>(Digits.str(), Where)});
}

static char readEscape(Span Escape) {
  size_t Found = StringRef("\\\"'nt").find(Escape.text().back());
  if (Found == StringRef::npos)
    fail(Escape, R"(unknown escape; a backslash is written '\\')");
  return StringRef("\\\"'\n\t")[Found];
}

const Expr *ExpressionParser::parseString() {
  Span Where = take();
  StringRef Source = Where.File->text().take_front(Where.End - 1);
  auto SpanOf = [&](size_t Begin, size_t End) {
    auto First = static_cast<uint32_t>(Begin);
    return Span{Where.File, First, static_cast<uint32_t>(End), First};
  };
  ast::String Node;
  std::string Text;
  for (size_t I = Where.Begin + 1; I < Source.size(); ++I) {
    StringRef Pair = Source.substr(I, 2);
    if (Pair.front() == '\\') {
      Text += readEscape(SpanOf(I, I + 2));
      ++I;
    } else if (Pair == "{{" || Pair == "}}") {
      Text += Source[++I];
    } else if (Pair.front() == '{' || Pair.front() == '}') {
      size_t Close = Source.find('}', I);
      if (Close == I || Close == StringRef::npos)
        fail(SpanOf(I, I + 1),
             "this brace has no partner; double it to mean the brace itself");
      Node.Parts.emplace_back(std::exchange(Text, {}));
      Node.Parts.emplace_back(
          ExpressionParser(Nodes, SpanOf(I + 1, Close), depth()).parseWhole());
      I = Close;
    } else {
      Text += Pair.front();
    }
  }
  Node.Parts.emplace_back(std::move(Text));
  return make(Where, std::move(Node));
}

} // namespace ingot::frontend
