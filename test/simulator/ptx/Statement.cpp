#include "test/simulator/ptx/Statement.h"

#include "test/simulator/ptx/Lexer.h"

#include <algorithm>

namespace ingot::ptx {

std::optional<Type> Type::named(std::string_view Name) {
  using enum Class;
  static const std::map<std::string_view, Type> Types = {
      {"pred", Pred},
      {"b8", {Untyped, 8}},
      {"b16", {Untyped, 16}},
      {"b32", {Untyped, 32}},
      {"b64", {Untyped, 64}},
      {"u8", {Unsigned, 8}},
      {"u16", {Unsigned, 16}},
      {"u32", {Unsigned, 32}},
      {"u64", {Unsigned, 64}},
      {"s8", {Signed, 8}},
      {"s16", {Signed, 16}},
      {"s32", {Signed, 32}},
      {"s64", {Signed, 64}},
      {"f16", F16},
      {"f32", F32},
      {"f64", F64},
      {"bf16", {BFloat, 16}},
      {"f16x2", {Float, 32, true}},
      {"bf16x2", {BFloat, 32, true}}};
  auto Found = Types.find(Name);
  return Found == Types.end() ? std::nullopt : std::optional(Found->second);
}

/// A NaN at every width, and an address in no space.
static constexpr uint64_t Junk = 0x7FFB'7FFB'7FFB'7FFB;

SlotAllocator::SlotAllocator(std::vector<uint64_t> &Registers)
    : Registers(Registers) {
  Registers.assign(FirstFreeSlot, Junk);
}

uint32_t SlotAllocator::fresh() {
  Registers.push_back(Junk);
  return Registers.size() - 1;
}

uint32_t SlotAllocator::constant(uint64_t Bits) {
  auto [Entry, IsNew] = Constants.try_emplace(Bits, Registers.size());
  if (IsNew)
    Registers.push_back(Bits);
  return Entry->second;
}

uint32_t SlotAllocator::list(std::span<const uint32_t> Members) {
  Registers.insert(Registers.end(), Members.begin(), Members.end());
  return Registers.size() - Members.size();
}

Statement::Statement(std::string_view Mnemonic, std::vector<Operand> Operands,
                     uint32_t Line, SlotAllocator &Slots)
    : Operands(std::move(Operands)), Mnemonic(Mnemonic), Slots(Slots) {
  Result.Line = Line;
  size_t Dot = Mnemonic.find('.');
  Opcode = Mnemonic.substr(0, Dot);
  while (Dot != std::string_view::npos) {
    size_t Start = Dot + 1;
    Dot = Mnemonic.find('.', Start);
    Modifiers.push_back(Mnemonic.substr(Start, Dot - Start));
  }
}

Instruction Statement::decode() {
  for (auto *Decode : {decodeAccess, decodeControl, decodeComparison,
                       decodeConversion, decodeBitwise, decodeMatrix,
                       hasFloatType() ? decodeFloat : decodeInteger}) {
    Result.Run = Decode(*this);
    if (!Result.Run)
      continue;
    if (!Modifiers.empty())
      fail("unknown modifier ." + std::string(Modifiers.front()));
    return Result;
  }
  fail("unknown opcode");
}

bool Statement::take(std::string_view Modifier) {
  auto Found = std::ranges::find(Modifiers, Modifier);
  if (Found == Modifiers.end())
    return false;
  Modifiers.erase(Found);
  return true;
}

std::optional<unsigned>
Statement::takeOneOf(std::initializer_list<std::string_view> Choices) {
  for (const std::string_view &Choice : Choices)
    if (take(Choice))
      return &Choice - Choices.begin();
  return std::nullopt;
}

unsigned
Statement::requireOneOf(std::initializer_list<std::string_view> Choices) {
  if (std::optional<unsigned> Taken = takeOneOf(Choices))
    return *Taken;
  fail("expected a modifier such as ." + std::string(*Choices.begin()));
}

Type Statement::takeType() {
  for (std::string_view Modifier : Modifiers) {
    if (std::optional<Type> T = Type::named(Modifier)) {
      take(Modifier);
      return *T;
    }
  }
  fail("expected a type");
}

bool Statement::hasFloatType() const {
  return std::ranges::any_of(Modifiers, [](std::string_view Modifier) {
    return Type::named(Modifier).value_or(Pred).isFloat();
  });
}

void Statement::expectOperands(size_t Count) const {
  if (Operands.size() != Count)
    fail("expected " + std::to_string(Count) + " operands");
}

void Statement::checkWidth(const Operand &Op, Type T) const {
  bool MayBeWider = T != Pred && (is("ld") || is("st") || is("cvt"));
  if (MayBeWider ? Op.Bits < T.Bits : Op.Bits != T.Bits)
    fail("register " + std::string(Op.Name) + " has the wrong width");
}

uint32_t Statement::source(const Operand &Op, Type T) {
  using enum Operand::Form;
  switch (Op.Kind) {
  case Register:
  case Special:
    require(!Op.Negated);
    checkWidth(Op, T);
    return Op.Value;
  case Integer:
    require(!T.isFloat());
    return Slots.constant(T == Pred ? Op.Value != 0 : Op.Value);
  case Single:
    require(T == F32 || T == B32);
    return Slots.constant(Op.Value);
  case Double:
    require(T == F64 || T == Type{Type::Class::Untyped, 64});
    return Slots.constant(Op.Value);
  case Label:
    fail("unknown name " + std::string(Op.Name));
  default:
    fail("expected a register or a constant");
  }
}

uint32_t Statement::destination(const Operand &Op, Type T) {
  if (Op.Kind == Operand::Form::Sink)
    return SinkSlot;
  if (Op.Kind != Operand::Form::Register && Op.Kind != Operand::Form::Label)
    fail("the result must be a register");
  return source(Op, T);
}

void Statement::bind(Type ResultType, std::initializer_list<Type> Sources) {
  expectOperands(1 + Sources.size());
  Result.Op[0] = destination(Operands[0], ResultType);
  size_t Next = 1;
  for (Type T : Sources) {
    Result.Op[Next] = source(Operands[Next], T);
    ++Next;
  }
}

void Statement::bindResultPair(Type First) {
  const Operand &Op = Operands[0];
  bool IsPair = Op.Kind == Operand::Form::Pair;
  Result.Op[0] = destination(IsPair ? Op.Elements[0] : Op, First);
  Result.Op[1] = IsPair ? destination(Op.Elements[1], Pred) : SinkSlot;
}

int64_t Statement::bindAddress(const Operand &Address, size_t Position) {
  require(Address.Kind == Operand::Form::Address);
  const Operand &Base = Address.Elements[0];
  Result.ShortAddress = Base.Bits == 32;
  Result.Op[Position] = source(
      Base, {Type::Class::Unsigned, uint8_t(Result.ShortAddress ? 32 : 64)});
  return Address.Value;
}

void Statement::bindList(size_t Position, size_t Count, bool Written) {
  const Operand &Vector = Operands[Position];
  require(Vector.Kind == Operand::Form::Vector &&
          Vector.Elements.size() == Count);
  std::vector<uint32_t> Members;
  Members.reserve(Count);
  for (const Operand &Each : Vector.Elements)
    Members.push_back(Written ? destination(Each, B32) : source(Each, B32));
  Result.Op[Position] = Slots.list(Members);
}

void Statement::fail(const std::string &Message) const {
  failAt(Result.Line, std::string(Mnemonic) + ": " + Message);
}

void Statement::require(bool Condition) const {
  if (!Condition)
    fail("unknown combination of types, modifiers and operands");
}

} // namespace ingot::ptx
