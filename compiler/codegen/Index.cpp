#include "compiler/codegen/Index.h"

#include <numeric>

using namespace mlir;

namespace ingot {

Index operator+(Index L, const Index &R) {
  L.Offset += R.Offset;
  for (auto [Id, Scale] : R.Terms)
    L.Terms[Id] += Scale;
  std::erase_if(L.Terms, [](const auto &Term) { return Term.second == 0; });
  return L;
}

Index operator*(Index L, int64_t Scale) {
  if (Scale == 0)
    return {};
  L.Offset *= Scale;
  for (auto &Term : L.Terms)
    Term.second *= Scale;
  return L;
}

/// Writes \p Number as `Step * first + second`, with the constant and the terms
/// that \p Step does not divide in the second.
static std::pair<Index, Index> splitTerms(const Index &Number, int64_t Step) {
  Index Multiples, Rest(Number.Offset);
  for (auto [Id, Scale] : Number.Terms) {
    if (Scale % Step == 0)
      Multiples.Terms[Id] = Scale / Step;
    else
      Rest.Terms[Id] = Scale;
  }
  return {Multiples, Rest};
}

Index IndexTable::intern(const Atom &New) {
  if (New.Least == New.Greatest)
    return New.Least;
  auto Found = llvm::find_if(Atoms, [&](const Atom &Old) {
    return Old.Is == New.Is && Old.Greatest == New.Greatest &&
           Old.Divisor == New.Divisor && Old.Dividend == New.Dividend &&
           (New.Is != Atom::Variable || Old.Computed == New.Computed);
  });
  Index Result;
  Result.Terms[Found - Atoms.begin()] = 1;
  if (Found == Atoms.end())
    Atoms.push_back(New);
  return Result;
}

Index IndexTable::variable(Reg Number, int64_t Limit) {
  return intern({.Is = Atom::Variable,
                 .Least = 0,
                 .Greatest = Limit - 1,
                 .Width = Number.width(),
                 .Computed = Number});
}

Index IndexTable::ramp(int64_t Width) {
  return intern(
      {.Is = Atom::Ramp, .Least = 0, .Greatest = Width - 1, .Width = Width});
}

std::pair<int64_t, int64_t> IndexTable::rangeOf(const Index &Number) const {
  int64_t Least = Number.Offset, Greatest = Number.Offset;
  for (auto [Id, Scale] : Number.Terms) {
    Least += Scale * (Scale > 0 ? Atoms[Id].Least : Atoms[Id].Greatest);
    Greatest += Scale * (Scale > 0 ? Atoms[Id].Greatest : Atoms[Id].Least);
  }
  return {Least, Greatest};
}

int64_t IndexTable::widthOf(const Index &Number) const {
  int64_t Width = 1;
  for (auto [Id, Scale] : Number.Terms)
    Width = std::max(Width, Atoms[Id].Width);
  return Width;
}

std::optional<Index> IndexTable::getStart(const Index &Number) const {
  Index Start = Number;
  for (auto [Id, Scale] : Number.Terms) {
    if (Atoms[Id].Is == Atom::Ramp && Scale == 1)
      Start.Terms.erase(Id);
    else if (Atoms[Id].Width > 1)
      return std::nullopt;
  }
  return Start;
}

int64_t IndexTable::normalize(Index &Number, int64_t Step) const {
  int64_t Factor = llvm::divideFloorSigned(rangeOf(Number).first, Step);
  Number.Offset -= Factor * Step;
  return Factor;
}

std::pair<Index, Index> IndexTable::divideAtRunTime(const Index &Number,
                                                    int64_t Divisor) {
  auto [Least, Greatest] = rangeOf(Number);
  assert(Least >= 0 && "run-time division is unsigned");
  int64_t Width = widthOf(Number);
  return {intern({Atom::Quotient, Least / Divisor, Greatest / Divisor, Width,
                  Number, Divisor}),
          intern({Atom::Remainder, 0, Divisor - 1, Width, Number, Divisor})};
}

std::pair<Index, Index> IndexTable::divide(const Index &Number,
                                           int64_t Divisor) {
  auto [Whole, Rest] = splitTerms(Number, Divisor);
  Whole.Offset = normalize(Rest, Divisor);
  if (rangeOf(Rest).second < Divisor)
    return {Whole, Rest};

  // If Rest is Step * Coarse + Fine, where Step divides the divisor and Fine
  // stays below Step, then Fine never carries: only Coarse needs dividing. This
  // is what keeps a vector that lies within one row out of the division.
  SmallVector<int64_t> Scales;
  for (auto [Id, Scale] : Rest.Terms)
    Scales.push_back(std::abs(Scale));
  llvm::sort(Scales, std::greater());
  int64_t Step = Divisor;
  for (int64_t Scale : Scales) {
    Step = std::gcd(Step, Scale);
    auto [Coarse, Fine] = splitTerms(Rest, Step);
    Coarse.Offset = normalize(Fine, Step);
    if (rangeOf(Fine).second < Step) {
      auto [Quotient, Remainder] = divideAtRunTime(Coarse, Divisor / Step);
      return {Whole + Quotient, Remainder * Step + Fine};
    }
  }
  llvm_unreachable("the last step divides every scale");
}

int64_t IndexTable::alignmentOf(const Index &Number, int64_t Width) {
  int64_t Bits = Number.Offset | Width;
  for (auto [Id, Scale] : Number.Terms)
    Bits |= Scale;
  return Bits & -Bits;
}

Type IndexTable::chooseType(const Index &Number) const {
  auto [Least, Greatest] = rangeOf(Number);
  return Narrow && llvm::isInt<32>(Least) && llvm::isInt<32>(Greatest)
             ? C->getI32Type()
             : C->getI64Type();
}

Reg IndexTable::computeAtom(unsigned Id) {
  Atom &Known = Atoms[Id];
  if (Known.Is != Atom::Variable &&
      !(Known.Computed && C->canSee(Known.Computed))) {
    Reg Dividend = compute(Known.Dividend, chooseType(Known.Dividend));
    Known.Computed = Known.Is == Atom::Quotient ? Dividend / Known.Divisor
                                                : Dividend % Known.Divisor;
  }
  return Known.Computed;
}

Reg IndexTable::compute(const Index &Number, Type Element) {
  if (!Element)
    return resize(compute(Number, chooseType(Number)), C->getI64Type());
  // Scalars go first, so that they are summed as scalars.
  Reg Sum = resize(C->index(Number.Offset), Element);
  for (bool Vectors : {false, true}) {
    for (auto [Id, Scale] : Number.Terms) {
      if ((Atoms[Id].Width > 1) != Vectors)
        continue;
      Sum = (Atoms[Id].Is == Atom::Ramp
                 ? C->ramp(Element, Atoms[Id].Width, Scale)
                 : resize(computeAtom(Id), Element) * Scale) +
            Sum;
    }
  }
  return Sum;
}

void IndexTable::whenBelow(const Index &Number, int64_t Limit,
                           function_ref<void()> Then) {
  auto [Least, Greatest] = rangeOf(Number);
  if (Greatest < Limit)
    return Then();
  if (Least >= Limit)
    return;
  Type Element = llvm::isInt<32>(Greatest) ? C->getI32Type() : C->getI64Type();
  C->when(compare(compute(Number, Element), nn::Predicate::Lt, Limit), Then);
}

} // namespace ingot
