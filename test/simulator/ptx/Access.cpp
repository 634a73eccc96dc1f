/// \file
/// Loads, stores, asynchronous copies, and conversions between address spaces.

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

Handler decodeTransfer(Statement &S) {
  bool Loads = S.is("ld");
  Space Home = takeSpace(S);
  S.Result.NonCoherent = Loads && Home == Space::Global && S.take("nc");
  S.take("volatile");
  unsigned Count = S.take("v2") ? 2 : S.take("v4") ? 4 : 1;
  Type Ty = S.takeType();
  S.expectOperands(2);
  S.Result.Offset = S.bindAddress(S.Operands[Loads], AddressSlot);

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

/// The copy may land at any time until the wait, so it counts as a store at
/// both ends, and nothing may read its target in between.
const Instruction *startCopy(const Instruction *I, uint64_t *R, Thread &T) {
  uint64_t Target = R[I->Op[0]] + I->Offset;
  PendingCopy Copy{I->ShortAddress ? uint32_t(Target) : Target, I->Variant, {}};
  T.Spaces->transfer(
      {Space::Global, R[I->Op[1]] + R[I->Op[2]], Copy.Size, false, false}, T,
      Copy.Bytes.data());
  T.Spaces->reserve({Space::Shared, Copy.Target, Copy.Size, true, false}, T);
  T.Storage->Copies.push_back(Copy);
  return I + 1;
}

const Instruction *finishCopies(const Instruction *I, uint64_t *, Thread &T) {
  for (PendingCopy &Copy : T.Storage->Copies)
    T.Spaces->transfer({Space::Shared, Copy.Target, Copy.Size, true, false}, T,
                       Copy.Bytes.data());
  T.Storage->Copies.clear();
  return I + 1;
}

/// The slots are the target, the source and the source's constant part.
Handler decodeCopy(Statement &S) {
  S.requireOneOf({"async"});
  if (S.take("wait_all")) {
    S.expectOperands(0);
    return finishCopies;
  }
  bool SkipsFirstCache = S.requireOneOf({"ca", "cg"}) == 1;
  S.requireOneOf({"shared"});
  S.requireOneOf({"global"});
  S.expectOperands(3);
  uint64_t Size = S.Operands[2].Value;
  S.require(S.Operands[2].Kind == Operand::Form::Integer &&
            (Size == 16 || (!SkipsFirstCache && (Size == 4 || Size == 8))));
  S.Result.Variant = Size;
  S.Result.Op[2] =
      S.source({.Value = uint64_t(S.bindAddress(S.Operands[1], 1))},
               {Type::Class::Signed, 64});
  S.require(!S.Result.ShortAddress);
  S.Result.Offset = S.bindAddress(S.Operands[0], 0);
  return startCopy;
}

/// A hint, which hardware ignores for an address that is not valid.
Handler decodePrefetch(Statement &S) {
  S.requireOneOf({"global"});
  S.requireOneOf({"L2"});
  S.expectOperands(1);
  S.bindAddress(S.Operands[0], 0);
  return [](const Instruction *I, uint64_t *, Thread &) { return I + 1; };
}

} // namespace

Handler decodeAccess(Statement &S) {
  if (S.is("ld") || S.is("st"))
    return decodeTransfer(S);
  if (S.is("prefetch"))
    return decodePrefetch(S);
  if (S.is("cp"))
    return decodeCopy(S);
  return S.is("cvta") ? decodeAddressConversion(S) : nullptr;
}

} // namespace ingot::ptx
