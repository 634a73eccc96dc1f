#include "compiler/codegen/ToLLVM.h"

#include "compiler/analysis/ArenaPacking.h"
#include "compiler/codegen/Dialects.h"
#include "dialects/exec/Ops.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace ingot {

/// No more than any tensor has: a turn's slice of a loop has only that.
static unsigned alignmentOf(Type Accessed, uint64_t Elements = 1) {
  return std::min(Elements * nn::bytesOf(getElementTypeOrSelf(Accessed)),
                  LeastAlignment);
}

static Value addressOf(OpBuilder &B, Location Loc, Type Accessed, Value Pointer,
                       Value Offset) {
  Type Address = Pointer.getType();
  if (auto Offsets = dyn_cast<VectorType>(Offset.getType()))
    Address = Offsets.clone(Address);
  return LLVM::GEPOp::create(B, Loc, Address, getElementTypeOrSelf(Accessed),
                             Pointer, Offset);
}

namespace {

struct LowerLoad : ConvertOpToLLVMPattern<kernel::LoadOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;
  LogicalResult matchAndRewrite(kernel::LoadOp Op, OpAdaptor New,
                                ConversionPatternRewriter &B) const override {
    Type Loaded = Op.getType();
    B.replaceOpWithNewOp<LLVM::LoadOp>(
        Op, Loaded,
        addressOf(B, Op.getLoc(), Loaded, New.getPointer(), New.getOffset()),
        alignmentOf(Loaded, Op.getAlignment()));
    return success();
  }
};

struct LowerGather : ConvertOpToLLVMPattern<kernel::GatherOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;
  LogicalResult matchAndRewrite(kernel::GatherOp Op, OpAdaptor New,
                                ConversionPatternRewriter &B) const override {
    VectorType Loaded = Op.getType();
    Value All = LLVM::ConstantOp::create(
        B, Op.getLoc(),
        DenseElementsAttr::get(Loaded.clone(B.getI1Type()), true));
    B.replaceOpWithNewOp<LLVM::masked_gather>(
        Op, Loaded,
        addressOf(B, Op.getLoc(), Loaded, New.getPointer(), New.getOffsets()),
        All, ValueRange(), alignmentOf(Loaded));
    return success();
  }
};

struct LowerPrefetch : ConvertOpToLLVMPattern<kernel::PrefetchOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;
  LogicalResult matchAndRewrite(kernel::PrefetchOp Op, OpAdaptor New,
                                ConversionPatternRewriter &B) const override {
    constexpr unsigned Read = 0, SecondLevel = 2, Data = 1;
    B.replaceOpWithNewOp<LLVM::Prefetch>(
        Op,
        addressOf(B, Op.getLoc(), Op.getPointer().getType().getElement(),
                  New.getPointer(), New.getOffset()),
        Read, SecondLevel, Data);
    return success();
  }
};

struct LowerStore : ConvertOpToLLVMPattern<kernel::StoreOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;
  LogicalResult matchAndRewrite(kernel::StoreOp Op, OpAdaptor New,
                                ConversionPatternRewriter &B) const override {
    Type Stored = Op.getValue().getType();
    B.replaceOpWithNewOp<LLVM::StoreOp>(
        Op, New.getValue(),
        addressOf(B, Op.getLoc(), Stored, New.getPointer(), New.getOffset()),
        alignmentOf(Stored, Op.getAlignment()));
    return success();
  }
};

} // namespace

static Reg roundToBFloat(arith::TruncFOp Op, Code &C) {
  constexpr int64_t QuietNaN = 0x7FC0;
  if (!C(Op).element().isBF16())
    return {};
  Reg X = C(Op.getIn()), Bits = reinterpret(X, C.getI32Type());
  Reg NearestEven = (Bits + ((Bits >> 16) & 1) + 0x7FFF) >> 16;
  Reg Rounded = choose(compare(X, nn::Predicate::Eq, X), NearestEven, QuietNaN);
  return reinterpret(resize(Rounded, C.getI16Type()), C.getBF16Type());
}

/// A bf16 is the top half of an f32.
static Reg widenBFloat(arith::ExtFOp Op, Code &C) {
  if (!C(Op.getIn()).element().isBF16())
    return {};
  Reg Bits = reinterpret(C(Op.getIn()), C.getI16Type());
  return reinterpret(resize(Bits, C.getI32Type()) * (1 << 16), C.getF32Type());
}

/// Left alone, LLVM would call a library for each element of these, or take
/// many instructions.
static void expandArithmetic(ModuleOp Module) {
  replaceEach<arith::TruncFOp>(Module, roundToBFloat);
  replaceEach<arith::ExtFOp>(Module, widenBFloat);
  replaceEach<arith::BitcastOp>(Module, [](arith::BitcastOp Op, Code &C) {
    return reinterpret(C(Op.getIn()), C(Op).element());
  });
  replaceEach<arith::MaximumFOp>(Module, [](arith::MaximumFOp Op, Code &C) {
    return maximum(C(Op.getLhs()), C(Op.getRhs()));
  });
  RewritePatternSet Patterns(Module.getContext());
  populateMathPolynomialApproximationPatterns(Patterns, [](StringRef Name) {
    return Name != math::SinOp::getOperationName() &&
           Name != math::CosOp::getOperationName();
  });
  // The conversion reports anything that is left.
  (void)applyPatternsGreedily(Module, std::move(Patterns));
}

LogicalResult convertToLLVM(ModuleOp Module, unsigned AddressSpace,
                            StringRef TargetDialect) {
  MLIRContext *Context = Module.getContext();
  expandArithmetic(Module);
  LLVMTypeConverter Types(Context);
  Types.addConversion([&](kernel::PointerType) {
    return LLVM::LLVMPointerType::get(Context, AddressSpace);
  });
  RewritePatternSet Patterns(Context);
  Patterns.add<LowerLoad, LowerGather, LowerPrefetch, LowerStore>(Types);
  populateSCFToControlFlowConversionPatterns(Patterns);
  arith::populateArithToLLVMConversionPatterns(Types, Patterns);
  cf::populateControlFlowToLLVMConversionPatterns(Types, Patterns);
  populateFuncToLLVMConversionPatterns(Types, Patterns);
  populateMathToLLVMConversionPatterns(Types, Patterns);
  populateVectorToLLVMConversionPatterns(Types, Patterns);
  ub::populateUBToLLVMConversionPatterns(Types, Patterns);

  LLVMConversionTarget Target(*Context);
  Target.addLegalOp<ModuleOp>();
  Target.addLegalDialect<exec::ExecDialect>();
  if (!TargetDialect.empty())
    Target.addLegalDialect(TargetDialect);
  return applyFullConversion(Module, Target, std::move(Patterns));
}

} // namespace ingot
