/// \file
/// How lanes share a row.

#include "compiler/codegen/Skeletons.h"

using namespace mlir;
using ingot::nn::Predicate;

namespace ingot {

void KernelBody::fitLanesTo(int64_t Columns, int64_t Width) {
  auto Busy = static_cast<int64_t>(
      llvm::PowerOf2Ceil(llvm::divideCeil(Columns, Width)));
  Shape.Lanes = std::clamp(Busy, Shape.LeastLanes, Shape.Lanes);
}

Regs KernelBody::walkVectors(int64_t Columns, int64_t Width, Reg First, Reg End,
                             const Regs &State, Visitor Visit) const {
  if (Columns < Width)
    return State;
  IndexTable &Indices = Elements.indices();
  return C.loop(First + Lane, End, Shape.Lanes, State,
                [&](Reg Vector, const Regs &Carried) {
                  Index Start =
                      Indices.variable(Vector, Columns / Width) * Width;
                  return Visit(Start + Indices.ramp(Width), Carried);
                });
}

Regs KernelBody::walkTail(int64_t Columns, int64_t Width, Reg Wanted,
                          const Regs &State, Visitor Visit) const {
  int64_t Tail = Columns % Width;
  if (Tail == 0)
    return State;
  Index Column = Elements.indices().ramp(Tail) + (Columns - Tail);
  return C.branch(
      Wanted & isFirstLane(), [&] { return Visit(Column, State); },
      [&] { return State; });
}

int64_t KernelBody::countParts(int64_t Columns, int64_t Width,
                               int64_t Vectors) {
  return llvm::divideCeilSigned(Columns, Width * Vectors);
}

void KernelBody::walkPart(int64_t Columns, int64_t Width, int64_t Vectors,
                          Reg Part,
                          function_ref<void(const Index &)> Visit) const {
  auto Stateless = [&](const Index &Column, const Regs &) {
    Visit(Column);
    return Regs();
  };
  Reg First = Part * Vectors;
  walkVectors(Columns, Width, First, minimum(First + Vectors, Columns / Width),
              {}, Stateless);
  Reg IsLast =
      compare(Part, Predicate::Eq, countParts(Columns, Width, Vectors) - 1);
  walkTail(Columns, Width, IsLast, {}, Stateless);
}

} // namespace ingot
