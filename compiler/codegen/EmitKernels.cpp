/// \file
/// Gives each routine that has a shared skeleton its kernel.

#include "compiler/codegen/Dialects.h"
#include "compiler/codegen/Passes.h"
#include "compiler/codegen/Skeletons.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_EMITKERNELSPASS
#include "compiler/codegen/Passes.h.inc"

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
  case Skeleton::Product:
  case Skeleton::Attention:
  case Skeleton::Library:
    break;
  }
  return nullptr;
}

static void emitKernel(RoutineOp Routine, SkeletonFn Emit, Geometry Shape,
                       bool NarrowIndices) {
  Code C(Routine.getLoc(), Routine.getOperation());
  auto Func =
      kernel::FuncOp::create(C, Routine.getSymName(), 1, Shape.Lanes, 1);
  SmallVector<Type> Types = Emitter::getPointerTypes(Routine);
  Block *Body = C.createBlock(&Func.getCode(), {}, Types,
                              SmallVector<Location>(Types.size(), C.getLoc()));
  Emitter Elements(C, Routine, Body->getArguments());
  if (NarrowIndices)
    Elements.indices().preferNarrow();
  Reg Group = C.make<kernel::GroupIdOp>();
  Reg Lane = Shape.Lanes == 1 ? C.index(0) : C.make<kernel::LaneIdOp>();
  KernelBody Kernel{Routine, Elements, C, Shape, Group, Lane};
  Grid Work = Emit(Kernel);
  Func.setGroups(Work.Groups);
  Func.setLanes(Kernel.Shape.Lanes);
  Func.setElements(Work.Elements);
  Routine.erase();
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
    for (auto Routine :
         llvm::make_early_inc_range(getOperation().getOps<RoutineOp>()))
      if (SkeletonFn Emit = findSkeleton(Routine.getSkeleton()))
        emitKernel(Routine, Emit, {Width, ColumnWidth, LeastLanes, Lanes},
                   NarrowIndices);
  }
};
} // namespace

} // namespace ingot
