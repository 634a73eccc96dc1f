/// \file
/// Splits source text into tokens.

#ifndef INGOT_FRONTEND_SYNTAX_LEXER_H
#define INGOT_FRONTEND_SYNTAX_LEXER_H

#include "frontend/syntax/Source.h"

namespace ingot::frontend {

struct Token {
  /// A Symbol is punctuation or a reserved word. Words such as `param` and
  /// `where` are Names, which the parser knows by their place.
  enum class Kind : uint8_t { Name, Symbol, Number, String, Newline, End };

  Kind Is;
  Span Where;

  llvm::StringRef text() const { return Where.text(); }
};

/// The last token is End. There is no Newline inside round or square brackets,
/// before `|>`, or after another Newline.
std::vector<Token> tokenize(Span Text);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SYNTAX_LEXER_H
