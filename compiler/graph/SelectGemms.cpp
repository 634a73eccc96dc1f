/// \file
/// Turns products into nn.gemm, with as much around them as a library takes.

#include "compiler/analysis/Views.h"
#include "compiler/graph/Gelu.h"
#include "compiler/graph/Passes.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Builder.h"
#include "mlir/Transforms/RegionUtils.h"
#include "runtime/abi/Cuda.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SELECTGEMMSPASS
#include "compiler/graph/Passes.h.inc"

/// What NVIDIA advises before sm_90. Later chips lose some algorithms with it.
static constexpr int64_t LeanWorkspaceBytes = 4 << 20;

static Shape asMatrices(Value V) {
  ArrayRef<int64_t> Sizes = shapeOf(V);
  return {countOf(Sizes.drop_back(2)), Sizes.drop_back().back(), Sizes.back()};
}

static std::optional<View> asLibraryOperand(const View &Elements,
                                            ArrayRef<int64_t> Sizes) {
  std::optional<View> Matrices = Elements.reshape(Sizes);
  if (!Matrices)
    return std::nullopt;
  // The stride along an axis of size 1 is ours to choose.
  int64_t &Row = Matrices->Strides[1], &Column = Matrices->Strides[2];
  if (Sizes[2] == 1)
    Column = 1;
  if (Sizes[1] == 1)
    Row = Column == 1 ? Sizes[2] : 1;
  return isLibraryLayout(Sizes, Matrices->Strides) ? Matrices : std::nullopt;
}

/// What strides cannot express is copied first.
static View findMatrices(Value Operand) {
  Shape Sizes = asMatrices(Operand);
  if (std::optional<View> InPlace = asLibraryOperand(View::of(Operand), Sizes))
    return *InPlace;
  return *asLibraryOperand(View::dense(Operand), Sizes);
}

/// The vector of \p Columns that \p V repeats in every row.
static Value findBias(Value V, int64_t Columns) {
  std::optional<View> Rows =
      View::of(V).reshape({countOf(V) / Columns, Columns});
  bool Repeats =
      Rows && Rows->Strides[0] == 0 && (Columns == 1 || Rows->Strides[1] == 1);
  return Repeats && countOf(Rows->Base) == Columns ? Rows->Base : Value();
}

/// \p V, if it is likely to be in memory anyway.
static Value findAddend(Value V) {
  Value Base = View::dense(V).Base;
  if (getWidened(Base))
    return {};
  auto Source = Base.getDefiningOp<Inlinable>();
  return !Source || getNarrowed(Base) ||
                 (Source.getCost() > 0 && !Base.hasOneUse())
             ? Base
             : Value();
}

namespace {
/// The ops after a product that its call takes over.
struct Epilogue {
  /// With \p Half, a 16-bit type, it looks for a result and an addend of that
  /// type. Only then may the result's own type differ from the product's.
  Epilogue(MatmulOp Product, Type Half, bool TakesBias = true)
      : Half(Half), Sum(Product), TakesBias(TakesBias),
        IsOneCall(asMatrices(Product).front() <= abi::MostMatrices) {
    // In 16 bits the graph states a rounding that the library would skip.
    if (!elementOf(Sum).isF32())
      return;
    while (Sum.hasOneUse() &&
           absorb(**Sum.user_begin(), shapeOf(Product).back()))
      Sum = Sum.user_begin()->getResult(0);
    // The library's tanh is as coarse as the operands of a tf32 product.
    bool TakesGelu = Product.getPrecision() == Precision::TF32;
    if (Sum.hasOneUse() && isa<ReluOp>(*Sum.user_begin())) {
      Kind = Activation::Relu;
      Activated = Sum.user_begin()->getResult(0);
    } else if (std::optional<GeluMatch> Gelu =
                   TakesGelu ? findGeluOf(Sum) : std::nullopt) {
      Kind = Activation::Gelu;
      Activated = Gelu->Result;
      KeepsSum = Gelu->InputIsNeeded;
    }
    if (Value Wide = result(); Half && Wide.hasOneUse()) {
      auto Cast = dyn_cast<CastOp>(*Wide.user_begin());
      if (Cast && elementOf(Cast) == Half)
        Narrowed = Cast;
    }
  }

  bool absorb(Operation &User, int64_t Columns) {
    auto Add = dyn_cast<AddOp>(User);
    if (!Add)
      return isa<ReshapeOp>(User);
    Value Other = Add.getLhs() == Sum ? Add.getRhs() : Add.getLhs();
    Value Narrow = getWidened(Other);
    if (Narrow && elementOf(Narrow) != Half)
      Narrow = nullptr;
    if (!Bias && TakesBias) {
      Bias = findBias(Narrow ? Narrow : Other, Columns);
      BiasUse = &Add->getOpOperand(Add.getLhs() == Sum ? 1 : 0);
      if (Bias)
        return true;
    }
    if (Addend || !IsOneCall || (Half && !Narrow))
      return false;
    Addend = findAddend(Narrow ? Narrow : Other);
    return static_cast<bool>(Addend);
  }

  Value result() const {
    if (Narrowed)
      return Narrowed;
    return Activated ? Activated : Sum;
  }

  Type Half;
  /// The product with all that is added to it, then its activation, and then
  /// that in 16 bits.
  Value Sum, Activated, Narrowed;
  Value Bias, Addend;
  OpOperand *BiasUse = nullptr;
  bool TakesBias;
  /// If one of several calls is refused, all are made again in another way,
  /// which would count a sum in place twice.
  bool IsOneCall;
  Activation Kind = Activation::None;
  bool KeepsSum = false;
};
} // namespace

static void select(MatmulOp Product, int64_t WorkspaceBytes) {
  Epilogue After(Product,
                 getHalfType(Product.getPrecision(), Product.getContext()));
  if (After.Half && !After.Narrowed)
    After = Epilogue(Product, Type());
  // The library refuses a bias for one row or column, and the fallback would
  // round twice. So a kernel does just what the library does for other shapes.
  if (After.Half && After.Bias &&
      llvm::is_contained(shapeOf(Product).take_back(2), 1)) {
    nn::Builder B(Product.getLoc(), After.BiasUse->getOwner());
    After.BiasUse->set(B.toF32(B.convert(After.BiasUse->get(), After.Half)));
    After = Epilogue(Product, Type(), /*TakesBias=*/false);
  }
  View Lhs = findMatrices(Product.getLhs()),
       Rhs = findMatrices(Product.getRhs());
  nn::Builder B(Product.getLoc(), After.Sum.getDefiningOp());
  Type Element = elementOf(After.result());
  Type Result = RankedTensorType::get(asMatrices(Product), Element);
  Type Workspace = RankedTensorType::get(
      WorkspaceBytes, B.getIntegerType(8, /*isSigned=*/false));
  Value Bias = After.Bias ? B.convert(After.Bias, Element) : Value();
  auto Gemm =
      GemmOp::create(B, Result, Workspace, After.KeepsSum ? Result : Type(),
                     Lhs.Base, Rhs.Base, After.Addend, Bias, Lhs.Sizes[2],
                     Lhs.Offset, Lhs.Strides, Rhs.Offset, Rhs.Strides,
                     After.Kind, Product.getPrecision() == Precision::TF32);
  auto Replace = [&](Value Old, Value New) {
    Old.replaceAllUsesWith(B.reshape(New, shapeOf(Old)));
  };
  Replace(After.result(), Gemm.getResult());
  if (After.KeepsSum)
    Replace(After.Sum, Gemm.getPreactivation());
}

namespace {
struct SelectGemms : impl::SelectGemmsPassBase<SelectGemms> {
  using Base::Base;

  void runOnOperation() override {
    int64_t Workspace = WorkspaceBytes;
    if (auto Settings = exec::SettingsOp::of(getOperation());
        Settings && Settings.getLeanWorkspace())
      Workspace = std::min(Workspace, LeanWorkspaceBytes);
    SmallVector<MatmulOp> Products;
    getOperation().walk([&](MatmulOp Product) { Products.push_back(Product); });
    for (MatmulOp Product : Products)
      select(Product, Workspace);
    // An addend may be a product that became a call after its user did.
    getOperation().walk([](GemmOp Gemm) {
      if (Value Addend = Gemm.getAddend())
        Gemm.getAddendMutable().assign(View::dense(Addend).Base);
    });
    IRRewriter Rewriter(&getContext());
    for (Operation &Entry : *getOperation().getBody())
      (void)runRegionDCE(Rewriter, Entry.getRegions());
  }
};
} // namespace

} // namespace ingot
