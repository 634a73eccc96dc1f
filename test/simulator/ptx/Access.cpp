/// \file
/// Loads, stores, and conversions between address spaces.

#include "test/simulator/ptx/Memory.h"
#include "test/simulator/ptx/Statement.h"

namespace ingot::ptx {
namespace {

/// The elements take the slots before this one.
constexpr size_t AddressSlot = 4;

/// Moves \p Size bytes. Keeping the element's type out of this function keeps
/// the number of its copies small.
template <Space Home, unsigned Size, bool Writes>
[[gnu::noinline]] void transfer(const Instruction *I, const uint64_t *R,
                                Thread &T, void *Data) {
  uint64_t Address = R[I->Op[AddressSlot]] + I->Offset;
  if (I->ShortAddress)
    Address = uint32_t(Address);
  T.Spaces->transfer({Home, Address, Size, Writes, !Writes && I->NonCoherent},
                     T, Data);
}

template <Space Home, typename Element, unsigned Count>
const Instruction *load(const Instruction *I, uint64_t *R, Thread &T) {
  std::array<Element, Count> Data;
  transfer<Home, sizeof(Data), false>(I, R, T, Data.data());
  for (unsigned N = 0; N < Count; ++N)
    R[I->Op[N]] = toBits(Data[N]);
  return I + 1;
}

template <Space Home, typename Element, unsigned Count>
const Instruction *store(const Instruction *I, uint64_t *R, Thread &T) {
  std::array<Element, Count> Data;
  for (unsigned N = 0; N < Count; ++N)
    Data[N] = R[I->Op[N]];
  transfer<Home, sizeof(Data), true>(I, R, T, Data.data());
  return I + 1;
}

template <Space Home, typename Element, unsigned Count>
Handler chooseDirection(const Statement &S) {
  constexpr bool ReadOnly = Home == Space::Const || Home == Space::Param;
  if constexpr (sizeof(Element) * Count <= 16) {
    if (S.is("ld"))
      return load<Home, Element, Count>;
    if constexpr (!ReadOnly)
      return store<Home, std::make_unsigned_t<Element>, Count>;
  }
  S.fail("there is no such access");
}

template <Space Home>
Handler chooseShape(const Statement &S, Type Ty, unsigned Count) {
  return S.forInteger(Ty, [&]<typename T>(T) {
    return Count == 1   ? chooseDirection<Home, T, 1>(S)
           : Count == 2 ? chooseDirection<Home, T, 2>(S)
                        : chooseDirection<Home, T, 4>(S);
  });
}

Space takeSpace(Statement &S) {
  auto Taken = S.takeOneOf({"global", "shared", "local", "const", "param"});
  return Taken ? Space(*Taken + 1) : Space::Generic;
}

void bindAddress(Statement &S, const Operand &Address) {
  S.require(Address.Kind == Operand::Form::Address);
  const Operand &Base = Address.Elements[0];
  S.Result.ShortAddress = Base.Bits == 32;
  S.Result.Offset = Address.Value;
  S.Result.Op[AddressSlot] = S.source(
      Base, {Type::Class::Unsigned, uint8_t(S.Result.ShortAddress ? 32 : 64)});
}

Handler decodeTransfer(Statement &S) {
  bool Loads = S.is("ld");
  Space Home = takeSpace(S);
  S.Result.NonCoherent = Loads && Home == Space::Global && S.take("nc");
  S.take("volatile");
  unsigned Count = S.take("v2") ? 2 : S.take("v4") ? 4 : 1;
  Type Ty = S.takeType();
  S.expectOperands(2);
  bindAddress(S, S.Operands[Loads]);

  const Operand &Data = S.Operands[!Loads];
  std::span Elements = Data.Kind == Operand::Form::Vector
                           ? std::span(Data.Elements)
                           : std::span(&Data, 1);
  S.require(Elements.size() == Count);
  for (unsigned N = 0; N < Count; ++N)
    S.Result.Op[N] =
        Loads ? S.destination(Elements[N], Ty) : S.source(Elements[N], Ty);

  if (Ty.isFloat())
    Ty.Kind = Type::Class::Untyped;
  constexpr std::array BySpace = {
      chooseShape<Space::Generic>, chooseShape<Space::Global>,
      chooseShape<Space::Shared>,  chooseShape<Space::Local>,
      chooseShape<Space::Const>,   chooseShape<Space::Param>};
  return BySpace[size_t(Home)](S, Ty, Count);
}

const Instruction *moveAddress(const Instruction *I, uint64_t *R, Thread &) {
  R[I->Op[0]] = R[I->Op[1]] + I->Offset;
  return I + 1;
}

Handler decodeAddressConversion(Statement &S) {
  bool FromGeneric = S.take("to");
  Space Home = takeSpace(S);
  Type Ty = S.takeType();
  S.require(Home != Space::Generic && Home != Space::Param &&
            Ty == Type{Type::Class::Unsigned, 64});
  S.bind(Ty, {Ty});
  int64_t Window = Home == Space::Shared  ? SharedWindow
                   : Home == Space::Local ? LocalWindow
                                          : 0;
  S.Result.Offset = FromGeneric ? -Window : Window;
  return moveAddress;
}

} // namespace

Handler decodeAccess(Statement &S) {
  if (S.is("ld") || S.is("st"))
    return decodeTransfer(S);
  return S.is("cvta") ? decodeAddressConversion(S) : nullptr;
}

} // namespace ingot::ptx
