/// \file
/// Gives each routine that has a shared skeleton its kernel.

#include "compiler/analysis/Launches.h"
#include "compiler/codegen/Dialects.h"
#include "compiler/codegen/MergedKernel.h"
#include "compiler/codegen/Passes.h"
#include "compiler/codegen/Skeletons.h"
#include "compiler/support/Remarks.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_EMITKERNELSPASS
#include "compiler/codegen/Passes.h.inc"

static constexpr Remarks Remark("emit-kernels");

using SkeletonFn = Grid (*)(KernelBody &);

static SkeletonFn findSkeleton(Skeleton Kind) {
  switch (Kind) {
  case Skeleton::Map:
    return emitMap;
  case Skeleton::Row:
    return emitRows;
  case Skeleton::Column:
    return emitColumns;
  case Skeleton::Scatter:
    return emitScatter;
  case Skeleton::Matmul:
  case Skeleton::Attention:
  case Skeleton::Library:
    break;
  }
  return nullptr;
}

/// The kernel stands before \p Routine, and has its name.
static kernel::FuncOp emitKernel(RoutineOp Routine, Geometry Shape,
                                 bool NarrowIndices) {
  Code C(Routine.getLoc(), Routine.getOperation());
  kernel::FuncOp Func = beginKernel(C, Routine, Shape.Lanes);
  Emitter Elements(C, Routine, Func.getCode().getArguments());
  if (NarrowIndices)
    Elements.indices().preferNarrow();
  Reg Group = C.make<kernel::GroupIdOp>();
  Reg Lane = Shape.Lanes == 1 ? C.index(0) : C.make<kernel::LaneIdOp>();
  KernelBody Kernel{Routine, Elements, C, Shape, Group, Lane};
  Grid Work = findSkeleton(Routine.getSkeleton())(Kernel);
  Func.setGroups(Work.Groups);
  Func.setLanes(Kernel.Shape.Lanes);
  Func.setElements(Work.Elements);
  return Func;
}

/// Gives each routine the lanes of the one that wants most.
static void emitMerged(exec::MergedOp Merged, SymbolTable &Symbols,
                       Geometry Shape, bool NarrowIndices) {
  auto Emit = [&](StringAttr Name) {
    return emitKernel(Symbols.lookup<RoutineOp>(Name), Shape, NarrowIndices);
  };
  KernelsByName Parts;
  for (auto Name : Merged.getRoutines().getAsRange<FlatSymbolRefAttr>())
    if (kernel::FuncOp &Part = Parts[Name.getAttr()]; !Part) {
      Part = Emit(Name.getAttr());
      Shape.LeastLanes = std::clamp(Part.getLanesAttr().getInt(),
                                    Shape.LeastLanes, Shape.Lanes);
    }
  for (auto &[Name, Part] : Parts)
    if (Part.getLanesAttr().getInt() < Shape.LeastLanes)
      std::exchange(Part, Emit(Name)).erase();
  buildMergedKernel(Merged, *findPointerTypes(Merged, Symbols), Parts);
}

namespace {
struct EmitKernels : impl::EmitKernelsPassBase<EmitKernels> {
  using Base::Base;

  void runOnOperation() override {
    if (Width == 0 || ColumnWidth == 0 || !llvm::isPowerOf2_32(LeastLanes) ||
        !llvm::isPowerOf2_32(Lanes) || Lanes < LeastLanes) {
      getOperation().emitError(
          "widths must be positive, and lanes ascending powers of two");
      return signalPassFailure();
    }
    ModuleOp Module = getOperation();
    SymbolTable Symbols(Module);
    Geometry Shape{Width, ColumnWidth, LeastLanes, Lanes};
    // The routines that need no kernel of their own.
    DenseSet<StringRef> Absorbed;
    for (auto Merged : llvm::to_vector(Module.getOps<exec::MergedOp>())) {
      if (!findPointerTypes(Merged, Symbols)) {
        Merged.emitOpError(
            "must number its pointers from 0, and give each one type");
        return signalPassFailure();
      }
      Absorbed.insert_range(
          Merged.getRoutines().getAsValueRange<FlatSymbolRefAttr>());
      emitMerged(Merged, Symbols, Shape, NarrowIndices);
    }
    for (exec::LaunchOp Launch : listLaunches(Module))
      Absorbed.erase(Launch.getKernel());

    for (auto Routine : llvm::to_vector(Module.getOps<RoutineOp>())) {
      if (!findSkeleton(Routine.getSkeleton()))
        continue;
      if (!Absorbed.contains(Routine.getSymName()))
        emitKernel(Routine, Shape, NarrowIndices);
      Routine.erase();
    }
    Remark.count(Module, "kernels",
                 llvm::range_size(Module.getOps<kernel::FuncOp>()));
  }
};
} // namespace

} // namespace ingot
