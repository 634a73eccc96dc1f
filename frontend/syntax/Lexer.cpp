#include "frontend/syntax/Lexer.h"

#include "frontend/syntax/Diagnostics.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/ConvertUTF.h"

#include <array>

using namespace llvm;

namespace ingot::frontend {
namespace {

constexpr auto ReservedWords =
    std::to_array<StringRef>({"and", "else", "false", "fn", "for", "if", "in",
                              "none", "None", "not", "or", "return", "true"});

/// Each comes before its own prefixes.
constexpr auto Punctuation = std::to_array<StringRef>(
    {"...", "|>", "**", "//", "==", "!=", "<=", ">=", "+",
     "-",   "*",  "/",  "%",  "@",  "<",  ">",  "=",  "(",
     ")",   "[",  "]",  "{",  "}",  ",",  ":",  ";",  "."});

class Lexer {
public:
  explicit Lexer(Span Text) : File(Text.File), Rest(Text.text()) {}
  std::vector<Token> run();

private:
  Span peek(size_t Length) const;
  void take(Token::Kind Kind, size_t Length);
  void checkEncoding() const;
  void lexToken();
  void lexNewline();
  void lexNumber();
  void lexString();
  void lexPunctuation();

  const SourceFile *File;
  StringRef Rest;
  std::vector<Token> Tokens;
  int OpenBrackets = 0;
};

} // namespace

static bool isWordPart(char C) { return isAlnum(C) || C == '_'; }

Span Lexer::peek(size_t Length) const {
  auto Begin = static_cast<uint32_t>(Rest.data() - File->text().data());
  return {File, Begin, static_cast<uint32_t>(Begin + Length), Begin};
}

void Lexer::take(Token::Kind Kind, size_t Length) {
  Tokens.push_back({Kind, peek(Length)});
  Rest = Rest.drop_front(Length);
}

void Lexer::checkEncoding() const {
  const UTF8 *Stop = Rest.bytes_begin();
  isLegalUTF8String(&Stop, Rest.bytes_end());
  size_t Valid = std::min<size_t>(Stop - Rest.bytes_begin(), Rest.find('\0'));
  if (Valid == Rest.size())
    return;
  uint32_t At = peek(Valid).End;
  fail({File, At, At + 1, At}, "this is not UTF-8 text");
}

void Lexer::lexNewline() {
  if (OpenBrackets > 0 || Tokens.empty() ||
      Tokens.back().Is == Token::Kind::Newline)
    Rest = Rest.drop_front();
  else
    take(Token::Kind::Newline, 1);
}

/// Takes all that looks like part of the number; the parser judges it.
void Lexer::lexNumber() {
  size_t Length = 1;
  auto IsExponentSign = [&] {
    return (Rest[Length] == '-' || Rest[Length] == '+') &&
           toLower(Rest[Length - 1]) == 'e';
  };
  while (Length < Rest.size() &&
         (isWordPart(Rest[Length]) || Rest[Length] == '.' || IsExponentSign()))
    ++Length;
  take(Token::Kind::Number, Length);
}

void Lexer::lexString() {
  for (size_t I = 1; I < Rest.size() && Rest[I] != '\n'; ++I) {
    if (Rest[I] == Rest.front()) {
      take(Token::Kind::String, I + 1);
      return;
    }
    if (Rest[I] == '\\')
      ++I;
  }
  fail(peek(1), "this string does not end on its line");
}

void Lexer::lexPunctuation() {
  const auto *Found =
      find_if(Punctuation, [&](StringRef P) { return Rest.starts_with(P); });
  if (Found == Punctuation.end()) {
    Span Character = peek(getNumBytesForUTF8(Rest.front()));
    StringRef Hint = StringSwitch<StringRef>(Character.text())
                         .Case("&", "; write 'and'")
                         .Case("|", "; write 'or', or '|>' for a pipe")
                         .Cases({"!", "~"}, "; write 'not'")
                         .Case("^", "; write '**' for a power")
                         .Default("");
    fail(Character, "unexpected character{0}", Hint);
  }
  if (*Found == "(" || *Found == "[")
    ++OpenBrackets;
  if (*Found == ")" || *Found == "]")
    --OpenBrackets;
  if (*Found == "|>" && !Tokens.empty() &&
      Tokens.back().Is == Token::Kind::Newline)
    Tokens.pop_back();
  take(Token::Kind::Symbol, Found->size());
}

void Lexer::lexToken() {
  char First = Rest.front();
  if (First == '\n') {
    lexNewline();
  } else if (isSpace(First)) {
    Rest = Rest.drop_front();
  } else if (First == '#') {
    Rest = Rest.substr(Rest.find('\n'));
  } else if (isDigit(First) ||
             (First == '.' && Rest.size() > 1 && isDigit(Rest[1]))) {
    lexNumber();
  } else if (First == '"' || First == '\'') {
    lexString();
  } else if (isWordPart(First)) {
    StringRef Word = Rest.take_while(isWordPart);
    take(is_contained(ReservedWords, Word) ? Token::Kind::Symbol
                                           : Token::Kind::Name,
         Word.size());
  } else {
    lexPunctuation();
  }
}

std::vector<Token> Lexer::run() {
  checkEncoding();
  while (!Rest.empty())
    lexToken();
  take(Token::Kind::End, 0);
  return std::move(Tokens);
}

std::vector<Token> tokenize(Span Text) { return Lexer(Text).run(); }

} // namespace ingot::frontend
