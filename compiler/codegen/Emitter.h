/// \file
/// The element emitter: "this value at this index".

#ifndef INGOT_COMPILER_CODEGEN_EMITTER_H
#define INGOT_COMPILER_CODEGEN_EMITTER_H

#include "compiler/codegen/Index.h"
#include "dialects/kernel/Ops.h"

namespace ingot {

/// Emits the elements of a routine's values, wherever a skeleton or a template
/// asks for them. An index is a value's row-major position, and shape ops are
/// arithmetic on it.
class Emitter {
public:
  /// The types of the pointers that the kernel of \p Routine takes.
  static llvm::SmallVector<mlir::Type> getPointerTypes(nn::RoutineOp Routine);

  Emitter(Code &C, nn::RoutineOp Routine, mlir::ValueRange Pointers);

  Code &code() const { return C; }
  IndexTable &indices() { return Known.Indices; }

  /// As wide as \p At, or a scalar if its elements are known to be equal.
  Reg emit(mlir::Value V, const Index &At);
  /// Always as wide as \p At.
  Reg emitWide(mlir::Value V, const Index &At);
  /// The row of a table of \p Rows that an element of \p Indices names.
  Reg emitClamped(mlir::Value Indices, const Index &At, int64_t Rows);

  /// Makes \p Elements the value of \p V at whatever index is asked for next.
  /// This is how an anchor's result reaches the ops after it.
  void bind(mlir::Value V, Reg Elements) { Known.Bound[V] = Elements; }

  /// These reach the storage of \p Result, a yielded value, at adjacent places.
  void store(mlir::Value Result, const Index &At, Reg Elements);
  Reg reload(mlir::Value Result, const Index &At);
  /// Computes all of \p Results before it stores any, so that one may overwrite
  /// an operand.
  void computeAndStore(llvm::ArrayRef<mlir::Value> Results, const Index &At);
  /// From now on \p Result is read back from its storage.
  void markStored(mlir::Value Result) {
    Known.Sources[Result] = Targets.at(Result);
  }

  /// Asks the cache for the floats that emitting \p Values would load. It takes
  /// \p Pending, anchors' results, as not yet known.
  void prefetch(llvm::ArrayRef<mlir::Value> Values, const Index &At,
                mlir::ValueRange Pending = {});
  /// The memory of an argument or a result, or null.
  mlir::Value getStorage(mlir::Value V) const {
    return llvm::isa<mlir::BlockArgument>(V) ? Known.Sources.lookup(V)
                                             : Targets.lookup(V);
  }

  /// Runs \p Body, and forgets all that it emitted and bound.
  void isolate(llvm::function_ref<void()> Body);
  /// As Code::estimate, in isolation.
  int64_t estimate(llvm::function_ref<void()> Body);

private:
  Reg compute(mlir::Operation *Op, const Index &At);
  Reg load(mlir::Value Pointer, mlir::Type Element, const Index &At);
  Index remap(const Index &At, llvm::ArrayRef<int64_t> Sizes,
              llvm::ArrayRef<int64_t> Strides);
  Reg emitCompare(nn::CompareOp Op, const Index &At);
  Reg emitSlice(nn::SliceOp Op, const Index &At);
  Reg emitConcat(nn::ConcatOp Op, const Index &At);
  Reg emitGather(nn::GatherOp Op, const Index &At);
  // Runs.cpp
  Reg emitCountBelow(nn::CountBelowOp Op, const Index &At);
  Reg emitRangeSum(nn::RangeSumOp Op, const Index &At);
  // Patches.cpp
  Reg emitPatches(nn::PatchesOp Op, const Index &At);
  Reg emitOverlapAdd(nn::OverlapAddOp Op, const Index &At);

  struct Knowledge {
    explicit Knowledge(Code &C) : Indices(C) {}

    IndexTable Indices;
    llvm::DenseMap<mlir::Value, mlir::Value> Sources;
    llvm::DenseMap<mlir::Value, Reg> Bound;
    llvm::DenseMap<mlir::Value, std::map<Index, Reg>> Emitted;
    /// Of each emitted iota.
    llvm::DenseMap<mlir::Value, int64_t> Greatest;
    bool Prefetching = false;
  };

  Code &C;
  Knowledge Known;
  llvm::DenseMap<mlir::Value, mlir::Value> Targets;
};

/// Makes the kernel of \p Routine, with its name and one group, and moves \p C
/// into it.
kernel::FuncOp beginKernel(Code &C, nn::RoutineOp Routine, int64_t Lanes);

} // namespace ingot

#endif // INGOT_COMPILER_CODEGEN_EMITTER_H
