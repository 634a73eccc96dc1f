/// \file
/// The loops around the element emitter, for any target.

#ifndef INGOT_COMPILER_CODEGEN_SKELETONS_H
#define INGOT_COMPILER_CODEGEN_SKELETONS_H

#include "compiler/codegen/Emitter.h"

namespace ingot {

/// How a target wants a row walked: by Lanes lanes, each Width elements at
/// once.
struct Geometry {
  int64_t Width, ColumnWidth, LeastLanes, Lanes;
};

/// What a skeleton writes into, and with.
struct KernelBody {
  nn::RoutineOp Routine;
  Emitter &Elements;
  Code &C;
  Geometry Shape;
  Reg Group, Lane;
  /// Whether the group is really one lane of many: see spread.
  bool IsSpread = false;

  using Visitor = llvm::function_ref<Regs(const Index &Column, const Regs &)>;

  /// Drops the lanes that \p Columns, in vectors of \p Width, would leave idle.
  void fitLanesTo(int64_t Columns, int64_t Width);

  /// Whether accesses to the tensors of \p Count elements, in rows of \p
  /// Columns, are full only at twice the width: some have 16 bits, and no
  /// result more.
  bool takesDoubleVectors(int64_t Count, int64_t Columns);

  /// Gives each lane one of \p Count jobs. \p Visit emits it as if it were a
  /// whole group, of one lane. Returns the number of real groups.
  int64_t spread(int64_t Count, llvm::function_ref<void(KernelBody &)> Visit);

  /// Visits this lane's share of the whole vectors from \p First up to \p End
  /// of a row of \p Columns, and carries \p State through.
  Regs walkVectors(int64_t Columns, int64_t Width, Reg First, Reg End,
                   const Regs &State, Visitor Visit) const;
  /// The same for all the whole vectors of a row.
  Regs walkWhole(int64_t Columns, int64_t Width, const Regs &State,
                 Visitor Visit) const;
  /// On lane 0, and if \p Wanted, visits what no whole vector covers.
  Regs walkTail(int64_t Columns, int64_t Width, Reg Wanted, const Regs &State,
                Visitor Visit) const;
  /// Vectors and tail, for part \p Part of a row that is cut every \p Vectors
  /// vectors.
  void walkPart(int64_t Columns, int64_t Width, int64_t Vectors, Reg Part,
                llvm::function_ref<void(const Index &Column)> Visit) const;
  /// How many such parts there are.
  static int64_t countParts(int64_t Columns, int64_t Width, int64_t Vectors);

  Reg isFirstLane() const { return compare(Lane, nn::Predicate::Eq, 0); }
};

/// The groups of a kernel, and about how many elements each handles.
struct Grid {
  int64_t Groups, Elements;
};

// Given more lanes than it would choose, each of the first three computes the
// same bits, since the others idle. That is what lets routines share a launch.
// The exceptions are in analysis/Rows.h.
Grid emitMap(KernelBody &Kernel);
Grid emitRows(KernelBody &Kernel);
Grid emitColumns(KernelBody &Kernel);
Grid emitScatter(KernelBody &Kernel);

} // namespace ingot

#endif // INGOT_COMPILER_CODEGEN_SKELETONS_H
