/// \file
/// Makes kernels CUDA's: blocks, threads, warp shuffles and shared memory.

#include "compiler/codegen/Dialects.h"
#include "compiler/codegen/Functions.h"
#include "compiler/codegen/ToLLVM.h"
#include "compiler/support/Remarks.h"
#include "compiler/targets/cuda/Instructions.h"
#include "compiler/targets/cuda/Intrinsics.h"
#include "compiler/targets/cuda/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;
using namespace ingot::cuda;
using ingot::nn::Predicate;

namespace ingot {

#define GEN_PASS_DEF_CUDATONVVMPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("cuda-to-nvvm");

static constexpr int64_t MostLanes = 512;
/// A block has this many registers, and a thread at most the second number.
static constexpr int64_t BlockRegisters = 64 << 10, MostRegisters = 255;
/// A block gets more shared memory than this only if its launch asks.
static constexpr int64_t MostStaticBytes = 48 << 10;
/// One slot for each warp of a block, in shared memory.
static constexpr StringLiteral WarpTotals = "warp_totals";

static Reg reduceLanes(nn::Reduction Kind, Reg X, Reg Lane, int64_t Lanes) {
  Code &C = X.code();
  for (int64_t Distance = WarpLanes / 2; Distance > 0; Distance /= 2)
    X = combine(Kind, X, exchange(X, Distance));
  if (Lanes == WarpLanes)
    return X;

  auto Shared = C.getType<LLVM::LLVMPointerType>(SharedSpace);
  Value Totals = LLVM::AddressOfOp::create(C, Shared, WarpTotals);
  auto SlotOf = [&](Reg Warp) {
    return LLVM::GEPOp::create(C, Shared, C.getI64Type(), Totals, Value(Warp));
  };
  C.when(compare(Lane % WarpLanes, Predicate::Eq, 0),
         [&] { LLVM::StoreOp::create(C, X, SlotOf(Lane / WarpLanes)); });
  synchronize(C);
  Reg Total;
  for (int64_t Warp : llvm::seq(Lanes / WarpLanes)) {
    Reg Next = C.make<LLVM::LoadOp>(X.getType(), SlotOf(C.index(Warp)));
    Total = Total ? combine(Kind, Total, Next) : Next;
  }
  // The next reduction reuses the slots.
  synchronize(C);
  return Total;
}

/// Leaves it to the launch to provide \p Kernel's shared memory, if that is
/// large, and gives its bytes.
static int64_t makeSharedDynamic(kernel::FuncOp Kernel) {
  int64_t Bytes = 0;
  Kernel.walk([&](LLVM::AddressOfOp Use) {
    auto Global = SymbolTable::lookupNearestSymbolFrom<LLVM::GlobalOp>(
        Kernel, Use.getGlobalNameAttr());
    auto Array = cast<LLVM::LLVMArrayType>(Global.getGlobalType());
    if (Array.getNumElements() <= MostStaticBytes)
      return;
    Bytes = static_cast<int64_t>(Array.getNumElements());
    Global.setGlobalType(LLVM::LLVMArrayType::get(Array.getElementType(), 0));
    Global.setLinkage(LLVM::Linkage::External);
  });
  return Bytes;
}

static void lower(kernel::FuncOp Kernel) {
  Code C(Kernel.getLoc(), Kernel.getOperation());
  IRRewriter Rewriter(C.getContext());
  LaunchFacts Facts;
  Facts.Groups = Kernel.getGroupsAttr().getInt();
  Facts.Lanes = Kernel.getLanesAttr().getInt();
  Facts.ScratchBytes = makeSharedDynamic(Kernel);

  Block *Body = beginFunction(C, Kernel.getSymName(),
                              Kernel.getBody()->getArgumentTypes());
  Operation *Func = Body->getParentOp();
  Facts.attachTo(Func);
  Func->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(), C.getUnitAttr());
  // The largest blocks walk long rows. Two must fit side by side, so that one
  // loads while the other waits at a barrier.
  int64_t Registers =
      BlockRegisters / Facts.Lanes / (Facts.Lanes == MostLanes ? 2 : 1);
  if (Registers < MostRegisters)
    Func->setAttr(NVVM::NVVMDialect::getMaxnregAttrName(),
                  C.getI32IntegerAttr(static_cast<int32_t>(Registers)));
  // Ranges and not launch bounds, which make ptxas spill to gain occupancy.
  auto Below = [&](int64_t Limit) {
    return C.getAttr<LLVM::ConstantRangeAttr>(32, 0, Limit);
  };
  Reg Group =
      resize(C.make<NVVM::BlockIdXOp>(C.getI32Type(), Below(Facts.Groups)),
             C.getI64Type());
  Reg Lane =
      resize(C.make<NVVM::ThreadIdXOp>(C.getI32Type(), Below(Facts.Lanes)),
             C.getI64Type());
  Rewriter.inlineBlockBefore(Kernel.getBody(), Body->getTerminator(),
                             Body->getArguments());
  Kernel.erase();

  Func->walk([&](kernel::GroupIdOp Op) { Rewriter.replaceOp(Op, Group); });
  Func->walk([&](kernel::LaneIdOp Op) { Rewriter.replaceOp(Op, Lane); });
  Func->walk([&](kernel::ReduceLanesOp Op) {
    C.setInsertionPoint(Op);
    Rewriter.replaceOp(
        Op, reduceLanes(Op.getKind(), C(Op.getValue()), Lane, Facts.Lanes));
  });
}

namespace {
struct CudaToNVVM : impl::CudaToNVVMPassBase<CudaToNVVM> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp Module = getOperation();
    Remark.count(Module, "kernels",
                 llvm::range_size(Module.getOps<kernel::FuncOp>()));
    for (auto Kernel :
         llvm::make_early_inc_range(Module.getOps<kernel::FuncOp>())) {
      if (Kernel.getLanes() % WarpLanes != 0 || Kernel.getLanes() > MostLanes ||
          !llvm::isUInt<31>(Kernel.getGroups())) {
        Kernel.emitOpError(
            "needs whole warps, at most 512 lanes, and under 2^31 groups");
        return signalPassFailure();
      }
      lower(Kernel);
    }
    selectInstructions(Module, Chip);

    auto B =
        ImplicitLocOpBuilder::atBlockBegin(Module.getLoc(), Module.getBody());
    LLVM::GlobalOp::create(
        B, LLVM::LLVMArrayType::get(B.getI64Type(), MostLanes / WarpLanes),
        /*isConstant=*/false, LLVM::Linkage::Internal, WarpTotals, Attribute(),
        /*alignment=*/sizeof(int64_t), SharedSpace);
    if (failed(convertToLLVM(Module, GlobalSpace,
                             NVVM::NVVMDialect::getDialectNamespace())))
      return signalPassFailure();
    // Asynchronous copies cast a kernel's pointers to what they have now
    // become.
    SmallVector<UnrealizedConversionCastOp> Casts;
    Module.walk([&](UnrealizedConversionCastOp Op) { Casts.push_back(Op); });
    reconcileUnrealizedCasts(Casts);
  }
};
} // namespace

} // namespace ingot
