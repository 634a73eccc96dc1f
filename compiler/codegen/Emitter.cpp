#include "compiler/codegen/Emitter.h"

#include "compiler/codegen/Arithmetic.h"
#include "compiler/codegen/Random.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

SmallVector<Type> Emitter::getPointerTypes(RoutineOp Routine) {
  SmallVector<Type> Types;
  for (Value Argument : Routine.getBody()->getArguments())
    Types.push_back(getPointerType(elementOf(Argument)));
  for (auto [Number, Result] : llvm::enumerate(Routine.getYielded()))
    if (!Routine.getOverwritten(Number))
      Types.push_back(getPointerType(elementOf(Result)));
  return Types;
}

kernel::FuncOp beginKernel(Code &C, RoutineOp Routine, int64_t Lanes) {
  auto Func = kernel::FuncOp::create(C, Routine.getSymName(), 1, Lanes, 1);
  SmallVector<Type> Types = Emitter::getPointerTypes(Routine);
  C.createBlock(&Func.getCode(), {}, Types,
                SmallVector<Location>(Types.size(), C.getLoc()));
  return Func;
}

Emitter::Emitter(Code &C, RoutineOp Routine, ValueRange Pointers)
    : C(C), Known(C) {
  unsigned Next = 0;
  for (Value Argument : Routine.getBody()->getArguments())
    Known.Sources[Argument] = Pointers[Next++];
  for (auto [Number, Result] : llvm::enumerate(Routine.getYielded())) {
    std::optional<unsigned> Overwritten = Routine.getOverwritten(Number);
    Targets[Result] = Pointers[Overwritten ? *Overwritten : Next++];
  }
}

Reg Emitter::emit(Value V, const Index &At) {
  if (Reg Bound = Known.Bound.lookup(V))
    return Bound;
  if (Reg Earlier = Known.Emitted[V][At]; Earlier && C.canSee(Earlier))
    return Earlier;
  Value Pointer = Known.Sources.lookup(V);
  Reg Result = Pointer ? load(Pointer, elementOf(V), At)
                       : compute(V.getDefiningOp(), At);
  return Known.Emitted[V][At] = Result;
}

Reg Emitter::emitWide(Value V, const Index &At) {
  return widen(emit(V, At), indices().widthOf(At));
}

Reg Emitter::emitClamped(Value Indices, const Index &At, int64_t Rows) {
  return minimum(maximum(resize(emit(Indices, At), C.getI64Type()), 0),
                 Rows - 1);
}

Reg Emitter::load(Value Pointer, Type Element, const Index &At) {
  std::optional<Index> Start = indices().getStart(At);
  if (Known.Prefetching && isa<FloatType>(Element)) {
    if (Start && indices().widthOf(At) > 1)
      kernel::PrefetchOp::create(C, Pointer, indices().compute(*Start));
    return C.real(0);
  }
  if (!Start)
    return fromStored(C.gather(Pointer, indices().compute(At)), Element);
  int64_t Width = indices().widthOf(At);
  return fromStored(C.load(Pointer, indices().compute(*Start), Width,
                           IndexTable::alignmentOf(*Start, Width)),
                    Element);
}

Reg Emitter::reload(Value Result, const Index &At) {
  return load(Targets.at(Result), elementOf(Result), At);
}

void Emitter::store(Value Result, const Index &At, Reg Elements) {
  std::optional<Index> Start = indices().getStart(At);
  if (!Start)
    llvm::report_fatal_error("a kernel stores to places that are not adjacent");
  Reg Stored =
      toStored(widen(Elements, indices().widthOf(At)), elementOf(Result));
  C.store(Stored, Targets.at(Result), indices().compute(*Start),
          IndexTable::alignmentOf(*Start, Stored.width()));
}

void Emitter::computeAndStore(ArrayRef<Value> Results, const Index &At) {
  Regs Computed;
  for (Value Result : Results)
    Computed.push_back(emit(Result, At));
  for (auto [Result, Elements] : llvm::zip(Results, Computed))
    store(Result, At, Elements);
}

/// Integers are really loaded, since they may be indices. All else that this
/// computes is dead.
void Emitter::prefetch(ArrayRef<Value> Values, const Index &At,
                       ValueRange Pending) {
  isolate([&] {
    Known.Prefetching = true;
    for (Value Each : Pending)
      bind(Each, C.constant(C.getZeroAttr(getRegisterType(elementOf(Each)))));
    for (Value Each : Values)
      emit(Each, At);
  });
}

void Emitter::isolate(function_ref<void()> Body) {
  llvm::SaveAndRestore Forget(Known);
  Body();
}

int64_t Emitter::estimate(function_ref<void()> Body) {
  return C.estimate([&] { isolate(Body); });
}

/// Takes \p At apart by \p Sizes and puts it together by \p Strides. Axes that
/// stay adjacent are never parted, so a vector may run across them.
Index Emitter::remap(const Index &At, ArrayRef<int64_t> Sizes,
                     ArrayRef<int64_t> Strides) {
  Index Result, Outer = At;
  int64_t Size = 1, Stride = 0;
  for (int64_t Axis : llvm::reverse(llvm::seq<int64_t>(std::ssize(Sizes)))) {
    if (Sizes[Axis] == 1)
      continue;
    if (Strides[Axis] != Stride * Size) {
      auto [Above, Within] = indices().divide(Outer, Size);
      Result = Result + Within * Stride;
      Outer = Above;
      Size = 1;
      Stride = Strides[Axis];
    }
    Size *= Sizes[Axis];
  }
  return Result + Outer * Stride;
}

Reg Emitter::emitSlice(SliceOp Op, const Index &At) {
  Shape Strides = stridesOf(Op.getInput());
  int64_t First = Op.getStart() * Strides[Op.getAxis()];
  Strides[Op.getAxis()] *= Op.getStride();
  return emit(Op.getInput(), remap(At, shapeOf(Op), Strides) + First);
}

Reg Emitter::emitGather(GatherOp Op, const Index &At) {
  int64_t Rows = shapeOf(Op.getTable()).front();
  int64_t RowSize = countOf(Op.getTable()) / Rows;
  auto [Which, Within] = indices().divide(At, RowSize);
  Index Row =
      indices().variable(emitClamped(Op.getIndices(), Which, Rows), Rows);
  return emit(Op.getTable(), Row * RowSize + Within);
}

Reg Emitter::emitConcat(ConcatOp Op, const Index &At) {
  // Seen as [outer, joined], piece P holds the columns from Starts[P] on.
  SmallVector<int64_t> Starts{0};
  int64_t Grid = 0;
  for (Value Piece : Op.getInputs()) {
    Starts.push_back(Starts.back() +
                     countOf(shapeOf(Piece).drop_front(Op.getAxis())));
    Grid = std::gcd(Grid, Starts.back());
  }
  auto [Outer, Column] = indices().divide(At, Starts.back());
  auto [Least, Greatest] = indices().rangeOf(Column);
  Index Cell = indices().divide(Column, Grid).first;
  bool InOnePiece = indices().widthOf(Cell) == 1;

  auto EmitPiece = [&](size_t P) {
    int64_t Size = Starts[P + 1] - Starts[P];
    Index Within = Column + -Starts[P];
    // Elements that lie in other pieces read some valid place, and are dropped.
    if (!InOnePiece && (Least < Starts[P] || Greatest >= Starts[P + 1]))
      Within = indices().variable(
          minimum(maximum(indices().compute(Within), 0), Size - 1), Size);
    return widen(emit(Op.getInputs()[P], Outer * Size + Within),
                 indices().widthOf(At));
  };
  auto Search = [&](auto &Self, size_t First, size_t End) -> Reg {
    size_t Middle = (First + End) / 2;
    if (Middle == First)
      return EmitPiece(First);
    if (Greatest < Starts[Middle])
      return Self(Self, First, Middle);
    if (Least >= Starts[Middle])
      return Self(Self, Middle, End);
    auto Low = [&] { return Regs{Self(Self, First, Middle)}; };
    auto High = [&] { return Regs{Self(Self, Middle, End)}; };
    if (InOnePiece)
      return C
          .branch(compare(indices().compute(Cell), Predicate::Lt,
                          Starts[Middle] / Grid),
                  Low, High)
          .front();
    Reg IsLow =
        compare(indices().compute(Column), Predicate::Lt, Starts[Middle]);
    Reg Lower = Low().front();
    return choose(IsLow, Lower, High().front());
  };
  return Search(Search, 0, Op.getInputs().size());
}

/// A mask is a constant where the places that it tests cannot reach its limit.
Reg Emitter::emitCompare(CompareOp Op, const Index &At) {
  Regs Sides{emit(Op.getLhs(), At), emit(Op.getRhs(), At)};
  auto Places = Known.Greatest.find(Sides.front());
  if (Op.getPredicate() == Predicate::Lt && Places != Known.Greatest.end() &&
      getConstant(Op.getRhs()) > static_cast<double>(Places->second))
    return C.constant(C.getBoolAttr(true));
  return emitElementwise(Op, Sides);
}

Reg Emitter::compute(Operation *Op, const Index &At) {
  Location Caller = C.getLoc();
  C.setLoc(Op->getLoc());
  auto EmitOperands = [&](const Index &Place) {
    return llvm::to_vector_of<Reg>(llvm::map_range(
        Op->getOperands(), [&](Value V) { return emit(V, Place); }));
  };
  Reg Result =
      llvm::TypeSwitch<Operation *, Reg>(Op)
          .Case([&](ConstantOp Constant) { return emitConstant(C, Constant); })
          .Case([&](IotaOp Iota) {
            Reg Places = indices().compute(At, elementOf(Iota));
            // One register may stand for places of several ranges.
            int64_t &Greatest = Known.Greatest[Places];
            Greatest = std::max(Greatest, indices().rangeOf(At).second);
            return Places;
          })
          .Case([&](CompareOp Compare) { return emitCompare(Compare, At); })
          .Case([&](RandomOp Random) {
            Regs Scalars = EmitOperands(0);
            return emitRandom(Random.getDistribution(), Scalars[0], Scalars[1],
                              Scalars[2], indices().compute(At) + Scalars[3]);
          })
          .Case([&](ReshapeOp Reshape) { return emit(Reshape.getInput(), At); })
          .Case([&](BroadcastOp Broadcast) {
            Value Input = Broadcast.getInput();
            Shape Strides = stridesOf(Input);
            for (auto [Stride, Size] : llvm::zip(Strides, shapeOf(Input)))
              Stride = Size == 1 ? 0 : Stride;
            return emit(Input, remap(At, shapeOf(Broadcast), Strides));
          })
          .Case([&](TransposeOp Transpose) {
            Shape Strides = stridesOf(Transpose.getInput());
            applyPermutationToVector(Strides, Transpose.getPermutation());
            return emit(Transpose.getInput(),
                        remap(At, shapeOf(Transpose), Strides));
          })
          .Case([&](SliceOp Slice) { return emitSlice(Slice, At); })
          .Case([&](ConcatOp Concat) { return emitConcat(Concat, At); })
          .Case([&](GatherOp Gather) { return emitGather(Gather, At); })
          .Case([&](CountBelowOp Count) { return emitCountBelow(Count, At); })
          .Case([&](RangeSumOp Sums) { return emitRangeSum(Sums, At); })
          .Case([&](PatchesOp Patches) { return emitPatches(Patches, At); })
          .Case([&](OverlapAddOp Sums) { return emitOverlapAdd(Sums, At); })
          .Default([&](Operation *) {
            return emitElementwise(Op, EmitOperands(At));
          });
  C.setLoc(Caller);
  return Result;
}

} // namespace ingot
