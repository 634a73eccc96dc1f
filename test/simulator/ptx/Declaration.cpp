#include "test/simulator/ptx/Declaration.h"

#include <charconv>
#include <cstring>

namespace ingot::ptx {

std::optional<Space> acceptVariableSpace(Lexer &Lex) {
  if (Lex.accept(".global"))
    return Space::Global;
  if (Lex.accept(".const"))
    return Space::Const;
  if (Lex.accept(".shared"))
    return Space::Shared;
  if (Lex.accept(".local"))
    return Space::Local;
  return std::nullopt;
}

Type parseType(Lexer &Lex) {
  std::optional<Type> T;
  if (Lex.peek().starts_with('.'))
    T = Type::named(Lex.peek().substr(1));
  if (!T)
    Lex.unexpected("a type");
  Lex.take();
  return *T;
}

Operand parseConstant(Lexer &Lex) {
  std::string_view Word = Lex.peek();
  bool IsSingle = Word.starts_with("0f") || Word.starts_with("0F");
  if (!IsSingle && !Word.starts_with("0d") && !Word.starts_with("0D"))
    return {.Value = Lex.takeInteger()};
  Operand Op{IsSingle ? Operand::Form::Single : Operand::Form::Double};
  const char *End = Word.data() + Word.size();
  if (Word.size() != (IsSingle ? 10 : 18) ||
      std::from_chars(Word.data() + 2, End, Op.Value, 16).ptr != End)
    Lex.unexpected("a float's bits");
  Lex.take();
  return Op;
}

/// Zero if no alignment is stated.
static uint64_t parseAlignment(Lexer &Lex) {
  if (!Lex.accept(".align"))
    return 0;
  uint64_t Alignment = Lex.takeInteger();
  if (!std::has_single_bit(Alignment) || Alignment > VariableStride / 4)
    Lex.fail("bad alignment");
  return Alignment;
}

static void parseInitializer(Lexer &Lex, size_t ElementBytes,
                             std::vector<std::byte> &Contents) {
  bool IsList = Lex.accept("{");
  size_t Offset = 0;
  do {
    if (Offset == Contents.size())
      Lex.fail("too many initial values");
    uint64_t Bits = parseConstant(Lex).Value;
    std::memcpy(&Contents[Offset], &Bits, ElementBytes);
    Offset += ElementBytes;
  } while (IsList && Lex.accept(","));
  if (IsList)
    Lex.expect("}");
}

Declaration parseDeclaration(Lexer &Lex, Space Home) {
  Declaration D;
  D.Home = Home;
  D.Alignment = parseAlignment(Lex);
  uint64_t ElementBytes = parseType(Lex).Bits / 8;
  if (ElementBytes == 0)
    Lex.fail("only a register can be a predicate");
  if (Home == Space::Param && Lex.accept(".ptr")) {
    acceptVariableSpace(Lex);
    parseAlignment(Lex);
  }
  D.Name = Lex.takeName();
  D.Alignment = std::max(D.Alignment, ElementBytes);
  D.Size = ElementBytes;
  while (Lex.accept("[")) {
    if (Home == Space::Shared && Lex.accept("]")) {
      D.IsDynamic = true;
      D.Size = 0;
      break;
    }
    uint64_t Count = Lex.takeInteger();
    if (Count > VariableStride / 2 / std::max<uint64_t>(D.Size, 1))
      Lex.fail(std::string(D.Name) + " is too large");
    D.Size *= Count;
    Lex.expect("]");
  }
  if (Home == Space::Global || Home == Space::Const) {
    D.Contents.resize(D.Size);
    if (Lex.accept("="))
      parseInitializer(Lex, ElementBytes, D.Contents);
  }
  return D;
}

} // namespace ingot::ptx
