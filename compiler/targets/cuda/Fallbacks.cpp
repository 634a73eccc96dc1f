#include "compiler/targets/cuda/Fallbacks.h"

#include "compiler/codegen/Arithmetic.h"
#include "compiler/targets/cuda/Gelu.h"
#include "dialects/kernel/Ops.h"

#include <numeric>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

static void buildEpilogue(RoutineOp Library, GemmOp Gemm) {
  nn::Builder B(Library.getLoc(), Library.getOperation());
  SmallVector<int64_t> Overwrites{0};
  Overwrites.resize(Gemm.getNumResults() - 1, -1);
  auto Routine =
      RoutineOp::create(B, Library.getSymName(), Skeleton::Map, Overwrites);
  Block *Body = B.createBlock(&Routine.getGraph());
  RankedTensorType Matrices = typeOf(Gemm.getResult());
  Type Element = Matrices.getElementType();
  auto Take = [&](ArrayRef<int64_t> Sizes) {
    return B.toF32(Body->addArgument(Matrices.clone(Sizes), B.getLoc()));
  };
  Expr Sum = Take(Matrices.getShape());
  if (Gemm.getBias())
    Sum = Sum + Take(Matrices.getShape().back());
  Expr Activated = Sum;
  if (Gemm.getActivation() == Activation::Relu)
    Activated = apply<ReluOp>(Sum);
  else if (Gemm.getActivation() == Activation::Gelu)
    Activated = buildGelu(Sum, isHalf(Element));
  else if (Gemm.getKept())
    Activated =
        Sum * buildGeluSlope(Take(Matrices.getShape()), isHalf(Element));
  SmallVector<Value> Results{B.convert(Activated, Element)};
  if (Gemm.getSide())
    Results.push_back(apply<CopyOp>(B.convert(Sum, Element)));
  YieldOp::create(B, Results);
}

/// One launch has no room for stages, so a group takes a whole strip of
/// columns, as wide as a sector of the cache, and its lanes share the rows.
static void buildSums(RoutineOp Library, GemmOp Gemm) {
  constexpr int64_t Lanes = 256, SectorElements = 16;
  int64_t Columns = countOf(Gemm.getSide());
  int64_t Width = std::gcd(Columns, SectorElements);
  Type Half = elementOf(Gemm.getLhs());
  Code C(Library.getLoc(), Library.getOperation());
  auto Func = kernel::FuncOp::create(C, Library.getSymName(), Columns / Width,
                                     Lanes, 1);
  Block *Body =
      C.createBlock(&Func.getCode(), {},
                    {getPointerType(Half), getPointerType(C.getF32Type())},
                    {C.getLoc(), C.getLoc()});
  Reg First = C.make<kernel::GroupIdOp>() * Width,
      Lane = C.make<kernel::LaneIdOp>();
  Regs Sums =
      C.loop(Lane, Gemm.getDepthAttr().getInt(), Lanes,
             {widen(C.real(0), Width)}, [&](Reg Row, const Regs &SoFar) {
               Reg Terms = C.load(Body->getArgument(0), Row * Columns + First,
                                  Width, Width);
               return Regs{SoFar.front() + fromStored(Terms, Half)};
             });
  for (int64_t Column : llvm::seq(Width)) {
    Reg Total = C.make<kernel::ReduceLanesOp>(Reduction::Sum,
                                              extract(Sums.front(), Column, 1));
    C.when(compare(Lane, Predicate::Eq, 0),
           [&] { C.store(Total, Body->getArgument(1), First + Column); });
  }
}

void buildFallback(RoutineOp Library, GemmOp Gemm) {
  (Gemm.getSummed() == Summed::None ? buildEpilogue : buildSums)(Library, Gemm);
}

} // namespace ingot
