/// \file
/// The parsers' view of a list of tokens.

#ifndef INGOT_FRONTEND_SYNTAX_TOKENCURSOR_H
#define INGOT_FRONTEND_SYNTAX_TOKENCURSOR_H

#include "frontend/syntax/Lexer.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace ingot::frontend {

class TokenCursor {
public:
  /// \p Depth is the nesting that \p Text is already inside.
  TokenCursor(Span Text, unsigned Depth)
      : Tokens(tokenize(Text)), Depth(Depth) {}

  const Token &peek(size_t Ahead = 0) const {
    return Tokens[std::min(Next + Ahead, Tokens.size() - 1)];
  }
  bool at(Token::Kind Kind, size_t Ahead = 0) const {
    return peek(Ahead).Is == Kind;
  }
  bool at(llvm::StringRef Text, size_t Ahead = 0) const {
    return peek(Ahead).text() == Text;
  }
  /// The token taken last.
  Span previous() const { return Tokens[Next - 1].Where; }
  unsigned depth() const { return Depth; }

  Span take();
  bool takeIf(llvm::StringRef Text);
  void skipNewlines();
  Span expect(llvm::StringRef Text);
  Span expectName(llvm::StringRef What = "a name");
  /// Takes the bracket that closes \p Open.
  Span expectClosing(Span Open);
  [[noreturn]] void failExpected(llvm::StringRef What) const;

  /// Parses items, apart by commas, through the bracket that closes \p Open.
  /// The result spans both brackets.
  Span parseItems(Span Open, llvm::function_ref<void()> ParseItem);

  /// Counts one level of nesting while the result lives.
  [[nodiscard]] llvm::SaveAndRestore<unsigned> nest();

private:
  std::string describeExpected(llvm::StringRef What) const;

  std::vector<Token> Tokens;
  size_t Next = 0;
  unsigned Depth;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SYNTAX_TOKENCURSOR_H
