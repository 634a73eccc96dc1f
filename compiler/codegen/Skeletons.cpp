/// \file
/// How lanes share a row.

#include "compiler/codegen/Skeletons.h"

#include "compiler/analysis/Rows.h"

using namespace mlir;
using ingot::nn::Predicate;

namespace ingot {

void KernelBody::fitLanesTo(int64_t Columns, int64_t Width) {
  Shape.Lanes = countLanesFor(Columns, Width, Shape.LeastLanes, Shape.Lanes);
}

bool KernelBody::takesDoubleVectors(int64_t Count, int64_t Columns) {
  auto IsNarrow = [&](Value V) {
    return nn::countOf(V) >= Count && nn::bytesOf(nn::elementOf(V)) <= 2;
  };
  auto Fits = [&](Value V) { return nn::countOf(V) < Count || IsNarrow(V); };
  return Shape.Lanes > 1 && Columns % (2 * Shape.Width) == 0 &&
         llvm::all_of(Routine.getYielded(), Fits) &&
         (llvm::any_of(Routine.getYielded(), IsNarrow) ||
          llvm::any_of(Routine.getBody()->getArguments(), IsNarrow));
}

int64_t KernelBody::spread(int64_t Count,
                           function_ref<void(KernelBody &)> Visit) {
  if (Shape.Lanes == 1) {
    Visit(*this);
    return Count;
  }
  fitLanesTo(Count, 1);
  Reg Own = Group * Shape.Lanes + Lane;
  KernelBody Alone{Routine,
                   Elements,
                   C,
                   {Shape.Width, Shape.ColumnWidth, 1, 1},
                   Own,
                   C.index(0),
                   /*IsSpread=*/true};
  C.when(compare(Own, Predicate::Lt, Count), [&] { Visit(Alone); });
  return llvm::divideCeilSigned(Count, Shape.Lanes);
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

/// A loop whose count is known, and the same on every lane, can be unrolled. It
/// also stops short of a row's padding, whose mask it then need not compute.
Regs KernelBody::walkWhole(int64_t Columns, int64_t Width, const Regs &State,
                           Visitor Visit) const {
  int64_t Vectors = Columns / Width, Iterations = Vectors / Shape.Lanes;
  if (Shape.Lanes == 1 || Iterations == 0)
    return walkVectors(Columns, Width, C.index(0), C.index(Vectors), State,
                       Visit);
  IndexTable &Indices = Elements.indices();
  auto VisitAt = [&](const Index &Vector, const Regs &Carried) {
    return Visit(Vector * Width + Indices.ramp(Width), Carried);
  };
  int64_t Looped = Iterations * Shape.Lanes, Rest = Vectors - Looped;
  Regs After = C.loop(
      C.index(0), Iterations, 1, State,
      [&](Reg Iteration, const Regs &Carried) {
        return VisitAt(Indices.variable(Iteration * Shape.Lanes + Lane, Looped),
                       Carried);
      });
  if (Rest == 0)
    return After;
  return C.branch(
      compare(Lane, Predicate::Lt, Rest),
      [&] { return VisitAt(Indices.variable(Lane, Rest) + Looped, After); },
      [&] { return After; });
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
