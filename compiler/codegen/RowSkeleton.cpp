/// \file
/// Kernels that reduce along rows.

#include "compiler/analysis/Rows.h"
#include "compiler/codegen/Arithmetic.h"
#include "compiler/codegen/Phases.h"
#include "compiler/codegen/Skeletons.h"
#include "dialects/exec/Ops.h"
#include "dialects/kernel/Ops.h"
#include "dialects/nn/Slices.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

/// A lane keeps this many elements of each tensor in registers between phases.
static constexpr int64_t MostHeld = 32;

/// The tensor with an element for each of \p Rows that \p V repeats, or null.
static Value findPerRow(Value V, int64_t Rows) {
  while (V.getDefiningOp<ReshapeOp>() || countOf(V) > Rows) {
    auto Source = V.getDefiningOp<Inlinable>();
    if (!isa_and_present<ReshapeOp, BroadcastOp>(Source.getOperation()) ||
        Source.getRepeat(0) == 0)
      return {};
    V = Source->getOperand(0);
  }
  return countOf(V) == Rows ? V : Value();
}

namespace {

/// Where its Condition is false, a row needs none of its reductions, since each
/// of the Choices is then a constant.
struct RowMask {
  Value Condition;
  SmallVector<SelectOp> Choices;
};

class RowWriter {
public:
  RowWriter(KernelBody &Kernel, const Phases &Plan);

  void writeRow();
  void writeBand(int64_t Length);

private:
  /// One of a lane's vectors. If it may lie beyond the row it has a condition,
  /// and then repeats the last.
  struct Held {
    Index Column;
    Reg Exists;
  };

  RowMask findMask() const;
  void hold();
  void whenExists(const Held &Vector, function_ref<void()> Then) const;
  void walk(const Phase &Walk, const Index &Row);
  void reduce(const Index &Row);
  void skip(const RowMask &Mask, const Index &Row);
  void storeReduced(const Index &Row);

  KernelBody &Kernel;
  const Phases &Plan;
  Code &C;
  Emitter &Elements;
  IndexTable &Indices;
  int64_t Columns, Width;
  /// Empty if each phase loops over the row.
  SmallVector<Held> Vectors;
};

} // namespace

RowWriter::RowWriter(KernelBody &Kernel, const Phases &Plan)
    : Kernel(Kernel), Plan(Plan), C(Kernel.C), Elements(Kernel.Elements),
      Indices(Elements.indices()), Columns(Plan.Space.Reduced),
      Width(Kernel.Shape.Width) {}

/// With no loop around them, the emitter remembers what earlier phases loaded.
void RowWriter::hold() {
  int64_t Count = Columns / Width, Lanes = Kernel.Shape.Lanes;
  for (int64_t First = 0; First < Count; First += Lanes) {
    Index Vector = Indices.variable(Kernel.Lane, Lanes) + First;
    Reg Exists;
    if (First + Lanes > Count) {
      Exists = compare(Kernel.Lane, Predicate::Lt, Count - First);
      Vector = Indices.variable(minimum(Kernel.Lane + First, Count - 1), Count);
    }
    Vectors.push_back({Vector * Width + Indices.ramp(Width), Exists});
  }
}

void RowWriter::whenExists(const Held &Vector,
                           function_ref<void()> Then) const {
  if (Vector.Exists)
    C.when(Vector.Exists, Then);
  else
    Then();
}

void RowWriter::walk(const Phase &Walk, const Index &Row) {
  auto Visit = [&](const Index &Column, const Regs &State) {
    Regs Next = Walk.Totals.add(Elements, Row * Columns + Column, State);
    Elements.computeAndStore(Walk.Stored, Row * Columns + Column);
    return Next;
  };
  Regs State = Walk.Totals.start(C, Columns < Width ? 1 : Width);
  if (Vectors.empty())
    State = Kernel.walkWhole(Columns, Width, State, Visit);
  for (const Held &Vector : Vectors) {
    Index At = Row * Columns + Vector.Column;
    Regs Next = Walk.Totals.add(Elements, At, State);
    for (auto [Old, New] : llvm::zip(State, Next))
      Old = Vector.Exists ? choose(Vector.Exists, New, Old) : New;
    for (Value Result : Walk.Stored)
      Elements.emit(Result, At);
    whenExists(Vector, [&] { Elements.computeAndStore(Walk.Stored, At); });
  }
  State = Kernel.walkTail(Columns, Width, C.constant(C.getBoolAttr(true)),
                          Walk.Totals.narrow(State), Visit);
  if (Kernel.IsSpread)
    Walk.Totals.finish(Elements, State);
  else
    Walk.Totals.finish(Elements, State, [&](Reduction Kind, Reg Total) {
      return C.make<kernel::ReduceLanesOp>(Kind, Total);
    });
  // Each lane reads back only what it stored itself.
  for (Value Result : Walk.Stored)
    Elements.markStored(Result);
}

void RowWriter::storeReduced(const Index &Row) {
  C.when(Kernel.isFirstLane(),
         [&] { Elements.computeAndStore(Plan.Reduced, Row); });
}

void RowWriter::reduce(const Index &Row) {
  for (const Phase &Walk : Plan.All)
    walk(Walk, Row);
  storeReduced(Row);
}

RowMask RowWriter::findMask() const {
  RoutineOp Routine = Kernel.Routine;
  llvm::MapVector<Value, SmallVector<SelectOp>> ByCondition;
  for (auto Choice : Routine.getOps<SelectOp>())
    if (Value Condition = findPerRow(Choice.getCondition(), Plan.Space.Outer);
        Condition && Plan.ReadyAt.lookup(Condition) == 0 &&
        Choice.getOnFalse().getDefiningOp<ConstantOp>())
      ByCondition[Condition].push_back(Choice);
  for (const auto &[Condition, Choices] : ByCondition) {
    auto IsNeeded = [&](Value V) {
      return Plan.ReadyAt.lookup(V) != 0 &&
             !llvm::is_contained(Choices, V.getDefiningOp());
    };
    if (llvm::none_of(findBackwardSlice(Routine.getYielded(), IsNeeded),
                      llvm::IsaPred<ReduceOp>))
      return {Condition, Choices};
  }
  return {};
}

void RowWriter::skip(const RowMask &Mask, const Index &Row) {
  for (SelectOp Choice : Mask.Choices)
    Elements.bind(Choice, Elements.emit(Choice.getOnFalse(), 0));
  SmallVector<Value> Stored;
  for (const Phase &Walk : Plan.All)
    Stored.append(Walk.Stored);
  Kernel.walkPart(Columns, Width, Columns, C.index(0),
                  [&](const Index &Column) {
                    Elements.computeAndStore(Stored, Row * Columns + Column);
                  });
  storeReduced(Row);
}

void RowWriter::writeRow() {
  // A lane that repeats a vector must not read it while its owner overwrites
  // it.
  int64_t Step = Kernel.Shape.Lanes * Width;
  if (Kernel.Shape.Lanes > 1 && Columns <= Kernel.Shape.Lanes * MostHeld &&
      (Kernel.Routine.getOverwrites().empty() || Columns % Step == 0))
    hold();
  Index Row = Indices.variable(Kernel.Group, Plan.Space.Outer);
  RowMask Mask = findMask();
  if (!Mask.Condition)
    return reduce(Row);
  C.branch(
      Elements.emit(Mask.Condition, Row),
      [&] { return Elements.isolate([&] { reduce(Row); }), Regs(); },
      [&] { return skip(Mask, Row), Regs(); });
}

/// Takes the rows in turn, as a column kernel would. That leaves few groups to
/// hide the wait for memory, so each asks for later rows ahead of time.
void RowWriter::writeBand(int64_t Length) {
  constexpr int64_t RowsAhead = 2;
  hold();
  Regs Empty = Plan.Down.start(C, Width), Sums;
  for ([[maybe_unused]] const Held &Vector : Vectors)
    Sums.append(Empty);
  auto SumsOf = [&](const Regs &All, size_t Vector) {
    return Regs(ArrayRef(All).slice(Vector * Empty.size(), Empty.size()));
  };
  SmallVector<Value> Inputs, Totals, Results;
  for (auto Op : Kernel.Routine.getOps<ReduceOp>()) {
    Inputs.push_back(Op.getInput());
    (llvm::is_contained(Plan.Down.Ops, Op) ? Results : Totals).push_back(Op);
  }
  for (const Phase &Walk : Plan.All)
    Inputs.append(Walk.Stored);

  Index Band = Indices.variable(Kernel.Group, Plan.Space.Outer / Length);
  auto AddRow = [&](Reg Counter, const Regs &Carried) {
    C.when(compare(Counter, Predicate::Lt, Length - RowsAhead), [&] {
      Index Later =
          Band * Length + Indices.variable(Counter + RowsAhead, Length);
      for (const Held &Vector : Vectors)
        Elements.prefetch(Inputs, Later * Columns + Vector.Column, Totals);
    });
    Index Row = Band * Length + Indices.variable(Counter, Length);
    reduce(Row);
    Regs Next;
    for (auto [Number, Vector] : llvm::enumerate(Vectors))
      Next.append(Plan.Down.add(Elements, Row * Columns + Vector.Column,
                                SumsOf(Carried, Number)));
    return Next;
  };
  Sums = C.loop(C.index(0), Length, 1, Sums, AddRow);
  for (auto [Number, Vector] : llvm::enumerate(Vectors)) {
    Plan.Down.finish(Elements, SumsOf(Sums, Number));
    whenExists(Vector, [&] {
      Elements.computeAndStore(Results, Band * Columns + Vector.Column);
    });
  }
}

/// A group is one row or one band, unless rows are so short that each lane
/// takes one. The order of a row's sums depends on its space and the precision
/// alone, so a reduction that is recomputed in another kernel has the same
/// bits.
Grid emitRows(KernelBody &Kernel) {
  Phases Plan(Kernel.Routine);
  Geometry &Shape = Kernel.Shape;
  int64_t Rows = Plan.Space.Outer, Columns = Plan.Space.Reduced;
  int64_t Visits = Columns * std::ssize(Plan.All);
  auto Settings =
      exec::SettingsOp::of(Kernel.Routine->getParentOfType<ModuleOp>());
  if (Shape.Lanes > 1 && Columns % (2 * Shape.Width) == 0 && Settings &&
      getHalfType(Settings.getPrecision(), Settings.getContext()))
    Shape.Width *= 2;

  RowShare Share = shareRows(Plan.Space);
  if (Share == RowShare::OneLane) {
    int64_t Groups = Kernel.spread(
        Rows, [&](KernelBody &Alone) { RowWriter(Alone, Plan).writeRow(); });
    return {Groups, Visits * Shape.Lanes};
  }
  Shape.Lanes =
      countRowLanes(Plan.Space, Shape.Width, Shape.LeastLanes, Shape.Lanes);
  if (Plan.Down.Ops.empty()) {
    RowWriter(Kernel, Plan).writeRow();
    return {Rows, Visits};
  }
  int64_t Bands = countOf(Plan.Down.Ops.front().getResult()) / Columns;
  RowWriter(Kernel, Plan).writeBand(Rows / Bands);
  return {Bands, Visits * Rows / Bands};
}

} // namespace ingot
