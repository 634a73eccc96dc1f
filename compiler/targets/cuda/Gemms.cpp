/// \file
/// Turns the planned launches of library routines into commands for cuBLASLt
/// and cuDNN.

#include "compiler/analysis/Launches.h"
#include "compiler/codegen/Dialects.h"
#include "compiler/support/Remarks.h"
#include "compiler/targets/cuda/Fallbacks.h"
#include "compiler/targets/cuda/Passes.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Builder.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace ingot::nn;
using ingot::exec::SliceAttr;

namespace ingot {

#define GEN_PASS_DEF_CUDAGEMMSPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("cuda-gemms");

/// The call in a library routine, or null if it is of another kind.
template <typename OpT>
static OpT callOf(RoutineOp Routine) {
  auto Calls = Routine.getOps<OpT>();
  return Calls.empty() ? OpT() : *Calls.begin();
}

static void lower(exec::LaunchOp Launch, RoutineOp Library,
                  LibraryConvOp Conv) {
  DenseMap<Value, Attribute> Slices;
  for (auto [Argument, Slice] :
       llvm::zip_equal(Library.getBody()->getArguments(), Launch.getReads()))
    Slices[Argument] = Slice;
  for (auto [Result, Slice] :
       llvm::zip_equal(Library.getYielded(), Launch.getWrites()))
    Slices[Result] = Slice;
  auto At = [&](Value V) { return cast<SliceAttr>(Slices.at(V)); };
  ImplicitLocOpBuilder B(Launch.getLoc(), Launch.getOperation());
  Value X = Conv.getImages(), W = Conv.getFilter(), Y = Conv.getFeatures();
  auto Command = exec::ConvOp::create(
      B, Conv.getPart(), elementOf(X), At(X), shapeOf(X), At(W), shapeOf(W),
      At(Y), shapeOf(Y), At(Conv.getWorkspace()), Conv.getStride(),
      Conv.getPadding(), Conv.getDilation(), Conv.getTf32(),
      FlatSymbolRefAttr(), Library.getSymNameAttr());
  Command->setDiscardableAttrs(Launch->getDiscardableAttrDictionary());
  Launch.erase();
}

static void lower(exec::LaunchOp Launch, RoutineOp Library) {
  if (auto Conv = callOf<LibraryConvOp>(Library))
    return lower(Launch, Library, Conv);
  auto Gemm = callOf<GemmOp>(Library);
  ImplicitLocOpBuilder B(Launch.getLoc(), Launch.getOperation());
  Type Element = elementOf(Gemm.getLhs()), Sums = elementOf(Gemm.getResult());
  auto Read = [&](Value Operand, int64_t Offset = 0) -> SliceAttr {
    if (!Operand)
      return {};
    auto Whole = cast<SliceAttr>(
        Launch.getReads()[cast<BlockArgument>(Operand).getArgNumber()]);
    int64_t Skipped = Offset * bytesOf(Element);
    return B.getAttr<SliceAttr>(Whole.getArena(), Whole.getOffset() + Skipped,
                                Whole.getBytes() - Skipped, Whole.getContents(),
                                Whole.getSteps());
  };
  DenseMap<Value, SliceAttr> Written;
  for (auto [Result, Slice] :
       llvm::zip_equal(Library.getYielded(), getResultSlices(Launch, Library)))
    Written[Result] = Slice;

  Shape Sizes(shapeOf(Gemm.getResult()));
  Sizes.push_back(Gemm.getDepthAttr().getInt());
  SliceAttr Result = Written.lookup(Gemm.getResult()),
            Bias = Read(Gemm.getBias());
  SliceAttr Side = Written.lookup(Gemm.getSide()), Kept = Read(Gemm.getKept());
  bool IsSumming = Gemm.getSummed() != Summed::None;
  SliceAttr Preactivation = Kept ? Kept : IsSumming ? SliceAttr() : Side;
  auto Command = exec::GemmOp::create(
      B, Element, Sizes, Read(Gemm.getLhs(), Gemm.getLhsOffsetAttr().getInt()),
      Gemm.getLhsStrides(),
      Read(Gemm.getRhs(), Gemm.getRhsOffsetAttr().getInt()),
      Gemm.getRhsStrides(), Result, Written.lookup(Gemm.getWorkspace()),
      Read(Gemm.getAddend()), Bias, Gemm.getActivation(), Preactivation,
      Gemm.getSummed(), IsSumming ? Side : SliceAttr(),
      Sums == Element ? TypeAttr() : TypeAttr::get(Sums), Gemm.getTf32(),
      FlatSymbolRefAttr(), Library.getSymNameAttr());
  if (Gemm.hasEpilogue()) {
    auto Present = [&](SmallVector<Attribute> Slices) {
      llvm::erase(Slices, Attribute());
      return B.getArrayAttr(Slices);
    };
    B.createBlock(&Command.getFallback());
    SliceAttr Operand =
        Gemm.getSummed() == Summed::Lhs ? Command.getLhs() : Command.getRhs();
    exec::LaunchOp::create(B, Launch.getKernelAttr(),
                           Present({IsSumming ? Operand : Result, Bias, Kept}),
                           Present({Side}),
                           Present({IsSumming ? SliceAttr() : Result}));
  }
  Command->setDiscardableAttrs(Launch->getDiscardableAttrDictionary());
  Launch.erase();
}

namespace {
struct CudaGemms : impl::CudaGemmsPassBase<CudaGemms> {
  void runOnOperation() override {
    llvm::MapVector<StringRef, RoutineOp> Libraries;
    for (auto Routine : getOperation().getOps<RoutineOp>())
      if (Routine.getSkeleton() == Skeleton::Library)
        Libraries[Routine.getSymName()] = Routine;
    for (exec::LaunchOp Launch : listLaunches(getOperation()))
      if (RoutineOp Library = Libraries.lookup(Launch.getKernel()))
        lower(Launch, Library);
    Remark.count(getOperation(), "distinct-calls", std::ssize(Libraries));
    for (auto [Name, Library] : Libraries) {
      if (auto Gemm = callOf<GemmOp>(Library); Gemm && Gemm.hasEpilogue())
        buildFallback(Library, Gemm);
      Library.erase();
    }
  }
};
} // namespace

} // namespace ingot
