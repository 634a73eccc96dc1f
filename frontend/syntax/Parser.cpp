#include "frontend/syntax/Parser.h"

#include "frontend/syntax/Diagnostics.h"
#include "frontend/syntax/ExpressionParser.h"
#include "frontend/syntax/Limits.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace ingot::frontend {
namespace {

using StatementNode = decltype(ast::Stmt::Node);

class Parser : ExpressionParser {
public:
  using ExpressionParser::ExpressionParser;
  std::vector<ast::Declaration> parseDeclarations();

private:
  ast::Declaration parseDeclaration();
  ast::Import parseImport();
  ast::Global parseInput();
  ast::Section parseData();
  ast::Function parseFunction(ast::Function::Kind Is);
  void parseParameter(ast::Function &Function);

  ast::Block parseBlock();
  const ast::Stmt *parseStatement();
  StatementNode parseStatementNode();
  StatementNode parseSimpleStatement();
  ast::Effect parseEffect();
  ast::If parseIf();
  ast::Declare parseDeclare();
  ast::Term parseTerm();
  std::vector<Span> parseTargets();

  bool atUpdate() const;
  bool atStatementEnd(size_t Ahead = 0) const;
  void skipSeparators();
  void expectStatementEnd();
};

} // namespace

bool Parser::atStatementEnd(size_t Ahead) const {
  return at(Token::Kind::Newline, Ahead) || at(Token::Kind::End, Ahead) ||
         at(";", Ahead) || at("}", Ahead);
}

void Parser::skipSeparators() {
  while (at(Token::Kind::Newline) || at(";"))
    take();
}

void Parser::expectStatementEnd() {
  if (!atStatementEnd())
    failExpected("the end of the line");
  skipSeparators();
}

std::vector<ast::Declaration> Parser::parseDeclarations() {
  std::vector<ast::Declaration> All;
  skipSeparators();
  while (!at(Token::Kind::End)) {
    All.push_back(parseDeclaration());
    expectStatementEnd();
  }
  return All;
}

ast::Declaration Parser::parseDeclaration() {
  Span Word = peek().Where;
  if (takeIf("const") || takeIf("option")) {
    auto Kind = Word.text() == "const" ? ast::Global::Kind::Constant
                                       : ast::Global::Kind::Option;
    Span Name = expectName();
    expect("=");
    return ast::Global{Kind, Name, parseExpression(), {}};
  }
  if (takeIf("input"))
    return parseInput();
  if (takeIf("import"))
    return parseImport();
  if (takeIf("fn"))
    return parseFunction(ast::Function::Kind::Plain);
  if (takeIf("optimizer"))
    return parseFunction(ast::Function::Kind::Optimizer);
  if (takeIf("gradient"))
    return parseFunction(ast::Function::Kind::Gradient);
  if (takeIf("model"))
    return ast::Section{ast::Section::Kind::Model, Word, parseBlock()};
  if (takeIf("train"))
    return ast::Section{ast::Section::Kind::Train, Word, parseBlock()};
  if (at("data"))
    return parseData();
  SmallVector<StringRef> Words = {"const", "option",    "input",    "import",
                                  "fn",    "optimizer", "gradient", "data",
                                  "model", "train"};
  fail(Word, "expected a declaration ({0}){1}", join(Words, ", "),
       suggest(Word.text(), Words));
}

ast::Import Parser::parseImport() {
  const ast::Expr *Path = parseExpression();
  const auto *Text = std::get_if<ast::String>(&Path->Node);
  if (!Text || Text->Parts.size() != 1)
    fail(Path->Where,
         "an import takes a path in quotes, with no interpolation");
  return {Path->Where, std::get<std::string>(Text->Parts.front())};
}

ast::Global Parser::parseInput() {
  Span Name = expectName();
  expect(":");
  Span Element = expectName("a type such as f32[3]");
  if (!is_contained(ElementTypeNames, Element.text()))
    fail(Element, "unknown type '{0}'; the types are {1}", Element.text(),
         join(ElementTypeNames, ", "));
  if (!at("["))
    failExpected("a shape, which is [] for one number");
  if (!at("<=", 1))
    return {ast::Global::Kind::Input, Name, parseExpression(), Element};

  ast::List Sizes;
  Span Where = parseItems(take(), [&] {
    if (Sizes.Items.empty())
      take();
    Sizes.Items.push_back(parseExpression());
  });
  return {ast::Global::Kind::Input, Name,
          &Nodes.Expressions.emplace_back(ast::Expr{Where, std::move(Sizes)}),
          Element, /*Varies=*/true};
}

ast::Section Parser::parseData() {
  Span Word = take();
  if (!at("train") && !at("validation"))
    failExpected("'train' or 'validation'");
  auto Kind = at("train") ? ast::Section::Kind::TrainData
                          : ast::Section::Kind::ValidationData;
  Span Where = Word.join(take());
  return {Kind, Where, parseBlock()};
}

void Parser::parseParameter(ast::Function &Function) {
  Span Name = expectName();
  if (is_contained(CallKeywords, Name.text()))
    fail(Name, "every call already takes '{0}', so no function may declare it",
         Name.text());
  if (Function.Parameters.size() == limits::Arguments)
    fail(Name, "a function may have at most {0} parameters", limits::Arguments);
  for (const ast::Parameter &Earlier : Function.Parameters)
    if (Earlier.Name.text() == Name.text())
      failRepeated(Name, "'" + Name.text() + "'", Earlier.Name);
  Function.Parameters.push_back(
      {Name, takeIf("=") ? parseExpression() : nullptr});
}

ast::Function Parser::parseFunction(ast::Function::Kind Is) {
  ast::Function Function{expectName(), Is, {}, {}};
  parseItems(expect("("), [&] { parseParameter(Function); });
  if (Function.isOptimizer() && Function.Parameters.size() < 2)
    fail(Function.Name,
         "an optimizer's first two parameters are the weight and its gradient");
  Function.Body = parseBlock();
  return Function;
}

ast::Block Parser::parseBlock() {
  auto Level = nest();
  skipNewlines();
  Span Open = expect("{");
  ast::Block Body;
  skipSeparators();
  while (!at("}") && !at(Token::Kind::End)) {
    Body.push_back(parseStatement());
    expectStatementEnd();
  }
  expectClosing(Open);
  return Body;
}

const ast::Stmt *Parser::parseStatement() {
  Span Where = peek().Where;
  StatementNode Node = parseStatementNode();
  return &Nodes.Statements.emplace_back(ast::Stmt{Where, std::move(Node)});
}

/// `<-` is no token, so that `x<-1` compares inside an expression.
bool Parser::atUpdate() const {
  return at(Token::Kind::Name) && at("<", 1) && at("-", 2) &&
         peek(1).Where.End == peek(2).Where.Begin;
}

StatementNode Parser::parseStatementNode() {
  if (takeIf("if"))
    return parseIf();
  if (takeIf("for")) {
    std::vector<Span> Targets = parseTargets();
    expect("in");
    const ast::Expr *Items = parseExpression();
    return ast::For{std::move(Targets), Items, parseBlock()};
  }
  if (takeIf("return"))
    return ast::Return{atStatementEnd() ? nullptr : parseExpressions()};
  if (at("fn") || ((at("const") || at("option") || at("input")) &&
                   at(Token::Kind::Name, 1)))
    fail(peek().Where, "'{0}' belongs at the top level of a file",
         peek().text());
  return parseSimpleStatement();
}

StatementNode Parser::parseSimpleStatement() {
  if (atUpdate()) {
    Span Target = take();
    take();
    take();
    return ast::Update{Target, parseExpression()};
  }
  if (at(Token::Kind::Name) && (at("=", 1) || at(",", 1))) {
    std::vector<Span> Targets = parseTargets();
    expect("=");
    skipNewlines();
    return ast::Assign{std::move(Targets), parseExpressions()};
  }
  if (at("param") || at("state"))
    return parseDeclare();
  if (at("minimize") || at("metric"))
    return parseTerm();
  if (takeIf("output")) {
    const ast::Expr *Value = parseExpression();
    return ast::Output{Value, takeIf("as")
                                  ? std::optional(expectName("an input"))
                                  : std::nullopt};
  }
  return parseEffect();
}

ast::Effect Parser::parseEffect() {
  if (at(Token::Kind::Name) && at(Token::Kind::Name, 1))
    fail(peek().Where, "unknown statement '{0}'{1}", peek().text(),
         suggest(peek().text(), {"param", "state", "minimize", "metric",
                                 "output", "return", "for", "if"}));
  if (at(Token::Kind::Name) && at("=", 2) &&
      StringRef("+-*/").contains(peek(1).text()))
    fail(peek(1).Where, "there is no '{1}='; write '{0} = {0} {1} ...'",
         peek().text(), peek(1).text());
  const ast::Expr *Value = parseExpression();
  if (at("="))
    fail(Value->Where,
         "only a name can be assigned to; tensors and lists never change");
  if (!std::holds_alternative<ast::Call>(Value->Node))
    fail(Value->Where, "this value is not used; to continue the line above, "
                       "end that line with the operator");
  return {Value};
}

ast::If Parser::parseIf() {
  ast::If Node{parseExpression(), parseBlock(), {}};
  if (at(Token::Kind::Newline) && at("else", 1))
    take();
  if (!takeIf("else"))
    return Node;
  auto Level = nest();
  Node.Else = at("if") ? ast::Block{parseStatement()} : parseBlock();
  return Node;
}

ast::Declare Parser::parseDeclare() {
  bool IsState = take().text() == "state";
  Span Name = expectName();
  expect(":");
  ast::TensorType Type;
  if (is_contained(ElementTypeNames, peek().text()) && at("[", 1))
    Type.Element = take();
  Type.Shape = parseExpression();
  expect("=");
  skipNewlines();
  return {IsState, Name, Type, parseExpression()};
}

ast::Term Parser::parseTerm() {
  std::optional<Span> Name;
  if (take().text() == "metric") {
    // `metric kl` is short for `metric kl = kl`.
    if (at(Token::Kind::Name) && (atStatementEnd(1) || at("where", 1))) {
      Name = peek().Where;
    } else {
      Name = expectName();
      expect("=");
    }
  }
  const ast::Expr *Value = parseExpression();
  const ast::Expr *Mask = takeIf("where") ? parseExpression() : nullptr;
  return {Name, Value, Mask,
          !Name && takeIf("for") ? parseExpression() : nullptr};
}

std::vector<Span> Parser::parseTargets() {
  std::vector<Span> Targets = {expectName()};
  while (takeIf(","))
    Targets.push_back(expectName());
  return Targets;
}

std::vector<ast::Declaration> parseFile(ast::Arena &Nodes,
                                        const SourceFile &File) {
  return Parser(Nodes, {&File, 0, static_cast<uint32_t>(File.text().size()), 0})
      .parseDeclarations();
}

} // namespace ingot::frontend
