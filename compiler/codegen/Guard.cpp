#include "compiler/codegen/Guard.h"

using ingot::nn::Predicate;

namespace ingot {

Index Guard::within(const Index &Place, int64_t Size) {
  auto [Least, Greatest] = Indices.rangeOf(Place);
  if (Least >= 0 && Greatest < Size)
    return Place;
  // A vector that no edge can cut stays adjacent.
  if (int64_t Width = Indices.widthOf(Place); Width > 1 && Size % Width == 0)
    if (auto [Vector, Rest] = Indices.divide(Place, Width);
        Indices.widthOf(Vector) == 1)
      return within(Vector, Size / Width) * Width + Rest;
  Reg Number = Indices.compute(Place);
  Reg Inside =
      compare(Number, Predicate::Ge, 0) & compare(Number, Predicate::Lt, Size);
  Holds = Holds ? Holds & Inside : Inside;
  return Indices.variable(choose(Inside, Number, 0), Size);
}

} // namespace ingot
