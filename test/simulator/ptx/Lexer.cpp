#include "test/simulator/ptx/Lexer.h"

#include "test/simulator/ptx/Module.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace ingot::ptx {

void failAt(uint32_t Line, const std::string &Message) {
  throw ParseError("PTX line " + std::to_string(Line) + ": " + Message);
}

static bool startsName(unsigned char C) {
  return std::isalpha(C) || C == '_' || C == '$' || C == '%';
}

static bool inWord(unsigned char C) {
  return startsName(C) || std::isdigit(C) || C == '.';
}

void Lexer::skipPast(size_t From, std::string_view End) {
  size_t Found = Rest.find(End, From);
  if (Found == std::string_view::npos)
    fail("a comment or string never ends");
  Line += std::count(Rest.begin(), Rest.begin() + Found, '\n');
  Rest.remove_prefix(Found + End.size());
}

void Lexer::skipBlanks() {
  while (!Rest.empty()) {
    if (std::isspace(static_cast<unsigned char>(Rest[0]))) {
      Line += Rest[0] == '\n';
      Rest.remove_prefix(1);
    } else if (Rest.starts_with("//")) {
      Rest.remove_prefix(std::min(Rest.find('\n'), Rest.size()));
    } else if (Rest.starts_with("/*")) {
      skipPast(2, "*/");
    } else {
      return;
    }
  }
}

void Lexer::advance() {
  skipBlanks();
  std::string_view Start = Rest;
  if (Rest.starts_with('"'))
    skipPast(1, "\"");
  else if (!Rest.empty())
    Rest.remove_prefix(std::max<size_t>(
        1, std::find_if_not(Rest.begin(), Rest.end(), inWord) - Rest.begin()));
  Token = Start.substr(0, Start.size() - Rest.size());
}

std::string_view Lexer::take() {
  std::string_view Taken = Token;
  if (Taken.empty())
    fail("the text ends too soon");
  advance();
  return Taken;
}

std::string_view Lexer::takeName() {
  if (Token.empty() || !startsName(Token[0]))
    unexpected("a name");
  return take();
}

uint64_t Lexer::takeInteger() {
  bool Negative = accept("-");
  std::string_view Digits = Token;
  if (Digits.ends_with('U'))
    Digits.remove_suffix(1);
  int Base = Digits.starts_with('0') ? 8 : 10;
  if (Digits.starts_with("0x") || Digits.starts_with("0X")) {
    Base = 16;
    Digits.remove_prefix(2);
  }
  uint64_t Value = 0;
  auto [End, Error] = std::from_chars(
      Digits.data(), Digits.data() + Digits.size(), Value, Base);
  if (Error != std::errc() || End != Digits.data() + Digits.size())
    unexpected("an integer");
  advance();
  return Negative ? -Value : Value;
}

bool Lexer::accept(std::string_view Expected) {
  if (Token != Expected)
    return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view Expected) {
  if (!accept(Expected))
    unexpected("'" + std::string(Expected) + "'");
}

void Lexer::unexpected(std::string_view Wanted) const {
  fail("expected " + std::string(Wanted) + ", not " +
       (Token.empty() ? "the end" : "'" + std::string(Token) + "'"));
}

} // namespace ingot::ptx
