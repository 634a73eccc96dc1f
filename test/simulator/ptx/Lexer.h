/// \file
/// Splits PTX into words, strings and punctuation.

#ifndef INGOT_TEST_SIMULATOR_PTX_LEXER_H
#define INGOT_TEST_SIMULATOR_PTX_LEXER_H

#include <cstdint>
#include <string>
#include <string_view>

namespace ingot::ptx {

[[noreturn]] void failAt(uint32_t Line, const std::string &Message);

/// A word keeps its dots: "ld.global.b32" and "%tid.x" are one token each.
class Lexer {
public:
  explicit Lexer(std::string_view Text) : Rest(Text) { advance(); }

  /// Empty at the end of the text.
  std::string_view peek() const { return Token; }
  uint32_t line() const { return Line; }

  std::string_view take();
  std::string_view takeName();
  /// An integer, which wraps around if it has a minus sign.
  uint64_t takeInteger();
  bool accept(std::string_view Expected);
  void expect(std::string_view Expected);

  [[noreturn]] void fail(const std::string &Message) const {
    failAt(Line, Message);
  }
  [[noreturn]] void unexpected(std::string_view Wanted) const;

private:
  void skipBlanks();
  void skipPast(size_t From, std::string_view End);
  void advance();

  std::string_view Rest, Token;
  uint32_t Line = 1;
};

} // namespace ingot::ptx

#endif // INGOT_TEST_SIMULATOR_PTX_LEXER_H
