/// \file
/// One instruction as written, and the decoders that make it runnable.

#ifndef INGOT_TEST_SIMULATOR_PTX_STATEMENT_H
#define INGOT_TEST_SIMULATOR_PTX_STATEMENT_H

#include "test/simulator/ptx/Code.h"

#include <initializer_list>

namespace ingot::ptx {

struct Type {
  enum class Class : uint8_t {
    Predicate,
    Untyped,
    Unsigned,
    Signed,
    Float,
    BFloat
  };

  /// The type that \p Name, given without its dot, stands for.
  static std::optional<Type> named(std::string_view Name);

  bool isFloat() const { return Kind == Class::Float || Kind == Class::BFloat; }
  bool isSigned() const { return Kind == Class::Signed; }
  bool isNumericInteger() const {
    return isSigned() || Kind == Class::Unsigned;
  }
  bool operator==(const Type &) const = default;

  Class Kind = Class::Untyped;
  uint8_t Bits = 0;
  bool Packed = false; ///< Two 16-bit floats in 32 bits.
};

inline constexpr Type Pred{Type::Class::Predicate, 1};
inline constexpr Type B32{Type::Class::Untyped, 32};
inline constexpr Type F16{Type::Class::Float, 16};
inline constexpr Type F32{Type::Class::Float, 32};
inline constexpr Type F64{Type::Class::Float, 64};

struct Operand {
  enum class Form : uint8_t {
    Register,
    Special, ///< A register that cannot be written.
    Sink,
    Integer, ///< Also a variable's address.
    Single,
    Double,
    Label,
    Vector,  ///< {a, b}
    Pair,    ///< a|b
    Address, ///< [Elements[0] + Value]
  };

  Form Kind = Form::Integer;
  uint8_t Bits = 0;     ///< A register's width.
  bool Negated = false; ///< !p
  uint64_t Value = 0;   ///< A register's slot, or a constant's bits.
  std::string_view Name = {};
  std::vector<Operand> Elements = {};
};

/// Gives out the slots of a kernel's register file.
class SlotAllocator {
public:
  explicit SlotAllocator(std::vector<uint64_t> &Registers);

  uint32_t fresh();
  uint32_t constant(uint64_t Bits);
  /// The first of adjacent slots that hold the numbers \p Members.
  uint32_t list(std::span<const uint32_t> Members);

private:
  std::vector<uint64_t> &Registers;
  std::map<uint64_t, uint32_t> Constants;
};

/// A decoder takes each modifier that it knows. One left over is an error.
class Statement {
public:
  Statement(std::string_view Mnemonic, std::vector<Operand> Operands,
            uint32_t Line, SlotAllocator &Slots);

  /// Throws ParseError if the instruction is unknown.
  Instruction decode();

  bool is(std::string_view Name) const { return Opcode == Name; }
  bool take(std::string_view Modifier);
  /// The position in \p Choices of the modifier taken.
  std::optional<unsigned>
  takeOneOf(std::initializer_list<std::string_view> Choices);
  unsigned requireOneOf(std::initializer_list<std::string_view> Choices);
  /// Takes the first modifier that is a type.
  Type takeType();
  bool hasFloatType() const;

  /// Checks that there are \p Count operands.
  void expectOperands(size_t Count) const;
  uint32_t source(const Operand &Op, Type T);
  uint32_t destination(const Operand &Op, Type T);
  /// Binds all operands in order: one result, and then sources.
  void bind(Type ResultType, std::initializer_list<Type> Sources);
  /// Binds "d" or "d|p" to the first two slots.
  void bindResultPair(Type First);
  /// Binds \p Address to the slot \p Position. Gives its constant part.
  int64_t bindAddress(const Operand &Address, size_t Position);
  /// Binds a vector of \p Count 32-bit values to one slot: a list of theirs.
  void bindList(size_t Position, size_t Count, bool Written);

  [[noreturn]] void fail(const std::string &Message) const;
  void require(bool Condition) const;

  /// Calls \p Choose with a value of the C++ type for the integer type \p T.
  template <typename Chooser>
  Handler forInteger(Type T, Chooser Choose) const {
    require(!T.isFloat() && T != Pred);
    switch (T.Bits) {
    case 8:
      return T.isSigned() ? Choose(int8_t()) : Choose(uint8_t());
    case 16:
      return T.isSigned() ? Choose(int16_t()) : Choose(uint16_t());
    case 32:
      return T.isSigned() ? Choose(int32_t()) : Choose(uint32_t());
    default:
      return T.isSigned() ? Choose(int64_t()) : Choose(uint64_t());
    }
  }

  std::vector<Operand> Operands;
  Instruction Result;
  /// The label whose distance becomes Result.Offset.
  std::string_view Target;

private:
  void checkWidth(const Operand &Op, Type T) const;

  std::string_view Mnemonic, Opcode;
  std::vector<std::string_view> Modifiers;
  SlotAllocator &Slots;
};

/// Each returns null if the opcode is not of its family.
Handler decodeAccess(Statement &S);
Handler decodeBitwise(Statement &S);
Handler decodeComparison(Statement &S);
Handler decodeControl(Statement &S);
Handler decodeConversion(Statement &S);
Handler decodeFloat(Statement &S);
Handler decodeInteger(Statement &S);
Handler decodeMatrix(Statement &S);

/// The Variant of the jump over a table of branch targets.
inline constexpr uint8_t StartsTable = 1;

/// Jumps by its Offset.
const Instruction *jump(const Instruction *I, uint64_t *R, Thread &T);
/// Jumps by its Offset if the predicate in its first slot equals \p When.
Handler jumpIf(bool When);
const Instruction *exitThread(const Instruction *I, uint64_t *R, Thread &T);

} // namespace ingot::ptx

#endif // INGOT_TEST_SIMULATOR_PTX_STATEMENT_H
