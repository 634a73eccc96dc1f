#include "frontend/syntax/TokenCursor.h"

#include "frontend/syntax/Diagnostics.h"
#include "frontend/syntax/Limits.h"

using namespace llvm;

namespace ingot::frontend {

static StringRef getClosing(Span Open) {
  if (Open.text() == "(")
    return ")";
  return Open.text() == "[" ? "]" : "}";
}

Span TokenCursor::take() {
  Span Taken = peek().Where;
  Next = std::min(Next + 1, Tokens.size());
  return Taken;
}

bool TokenCursor::takeIf(StringRef Text) {
  if (!at(Text))
    return false;
  take();
  return true;
}

void TokenCursor::skipNewlines() {
  while (at(Token::Kind::Newline))
    take();
}

std::string TokenCursor::describeExpected(StringRef What) const {
  constexpr size_t Shown = 40;
  if (at(Token::Kind::Newline) || at(Token::Kind::End))
    return formatv("expected {0}, but the {1} ends", What,
                   at(Token::Kind::End) ? "text" : "line");
  if (at(Token::Kind::String))
    return formatv("expected {0}, but found a string", What);
  return formatv("expected {0}, but found '{1}'", What,
                 peek().text().take_front(Shown));
}

void TokenCursor::failExpected(StringRef What) const {
  throw ModelError(peek().Where, describeExpected(What));
}

Span TokenCursor::expect(StringRef Text) {
  if (!at(Text))
    failExpected(("'" + Text + "'").str());
  return take();
}

Span TokenCursor::expectName(StringRef What) {
  if (!at(Token::Kind::Name))
    failExpected(What);
  return take();
}

Span TokenCursor::expectClosing(Span Open) {
  if (!at(getClosing(Open)))
    failWithNotes(
        {peek().Where, describeExpected(("'" + getClosing(Open) + "'").str())},
        {{Open, "to close this bracket"}});
  return take();
}

Span TokenCursor::parseItems(Span Open, function_ref<void()> ParseItem) {
  skipNewlines();
  while (!at(getClosing(Open)) && !at(Token::Kind::End)) {
    ParseItem();
    skipNewlines();
    if (!takeIf(","))
      break;
    skipNewlines();
  }
  return Open.join(expectClosing(Open));
}

SaveAndRestore<unsigned> TokenCursor::nest() {
  if (Depth >= limits::SyntaxDepth)
    fail(peek().Where, "this is nested more than {0} deep",
         limits::SyntaxDepth);
  return {Depth, Depth + 1};
}

} // namespace ingot::frontend
