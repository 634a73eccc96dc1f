/// \file
/// Parses expressions by recursive descent.

#ifndef INGOT_FRONTEND_SYNTAX_EXPRESSIONPARSER_H
#define INGOT_FRONTEND_SYNTAX_EXPRESSIONPARSER_H

#include "frontend/syntax/Ast.h"
#include "frontend/syntax/TokenCursor.h"

namespace ingot::frontend {

class ExpressionParser : public TokenCursor {
public:
  ExpressionParser(ast::Arena &Nodes, Span Text, unsigned Depth = 0)
      : TokenCursor(Text, Depth), Nodes(Nodes) {}

  const ast::Expr *parseExpression();
  /// An expression, or several apart by commas, which make a list.
  const ast::Expr *parseExpressions();
  /// An expression that is all of the text.
  const ast::Expr *parseWhole();

protected:
  ast::Arena &Nodes;

private:
  template <typename NodeT>
  const ast::Expr *make(Span Where, NodeT Node) {
    return &Nodes.Expressions.emplace_back(ast::Expr{Where, std::move(Node)});
  }

  const ast::Expr *parsePipeStage(const ast::Expr *Piped);
  const ast::Expr *parseConditional();
  /// Takes the operators that bind at least as tightly as \p Lowest.
  const ast::Expr *parseBinary(int Lowest);
  const ast::Expr *parsePrefix();
  const ast::Expr *parsePostfix();
  const ast::Expr *parseCall(const ast::Expr *Callee);
  ast::Subscript parseSubscript();
  const ast::Expr *parsePrimary();
  const ast::Expr *parseBracketed();
  const ast::Expr *parseRecord();
  const ast::Expr *parseNumber();
  const ast::Expr *parseString();
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SYNTAX_EXPRESSIONPARSER_H
