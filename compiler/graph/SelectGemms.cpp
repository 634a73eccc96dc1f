/// \file
/// Turns products into nn.gemm, with as much around them as a library takes.

#include "compiler/analysis/Views.h"
#include "compiler/graph/Gelu.h"
#include "compiler/graph/Passes.h"
#include "dialects/nn/Builder.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SELECTGEMMSPASS
#include "compiler/graph/Passes.h.inc"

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
  auto Source = Base.getDefiningOp<Inlinable>();
  return !Source || (Source.getCost() > 0 && !Base.hasOneUse()) ? Base
                                                                : Value();
}

namespace {
/// The ops after a product that its call takes over.
struct Epilogue {
  explicit Epilogue(MatmulOp Product) : Sum(Product) {
    // In 16 bits the graph states a rounding that the library would skip.
    if (!elementOf(Sum).isF32())
      return;
    while (Sum.hasOneUse() &&
           absorb(**Sum.user_begin(), shapeOf(Product).back()))
      Sum = Sum.user_begin()->getResult(0);
    if (Sum.hasOneUse() && isa<ReluOp>(*Sum.user_begin())) {
      Kind = Activation::Relu;
      Activated = Sum.user_begin()->getResult(0);
    } else if (std::optional<GeluMatch> Gelu = findGeluOf(Sum)) {
      Kind = Activation::Gelu;
      Activated = Gelu->Result;
      KeepsSum = Gelu->InputIsNeeded;
    }
  }

  bool absorb(Operation &User, int64_t Columns) {
    auto Add = dyn_cast<AddOp>(User);
    if (!Add)
      return isa<ReshapeOp>(User);
    Value Other = Add.getLhs() == Sum ? Add.getRhs() : Add.getLhs();
    if (!Bias) {
      Bias = findBias(Other, Columns);
      if (Bias)
        return true;
    }
    if (Addend)
      return false;
    Addend = findAddend(Other);
    return static_cast<bool>(Addend);
  }

  /// The product with all that is added to it, and then its activation.
  Value Sum, Activated;
  Value Bias, Addend;
  Activation Kind = Activation::None;
  bool KeepsSum = false;
};
} // namespace

static void select(MatmulOp Product, int64_t WorkspaceBytes) {
  Epilogue After(Product);
  View Lhs = findMatrices(Product.getLhs()),
       Rhs = findMatrices(Product.getRhs());
  nn::Builder B(Product.getLoc(), After.Sum.getDefiningOp());
  Type Result = Product.getType().clone(asMatrices(Product));
  Type Workspace = RankedTensorType::get(
      WorkspaceBytes, B.getIntegerType(8, /*isSigned=*/false));
  auto Gemm = GemmOp::create(
      B, Result, Workspace, After.KeepsSum ? Result : Type(), Lhs.Base,
      Rhs.Base, After.Addend, After.Bias, Lhs.Sizes[2], Lhs.Offset, Lhs.Strides,
      Rhs.Offset, Rhs.Strides, After.Kind);
  auto Replace = [&](Value Old, Value New) {
    Old.replaceAllUsesWith(B.reshape(New, shapeOf(Old)));
  };
  Replace(After.Activated ? After.Activated : After.Sum, Gemm.getResult());
  if (After.KeepsSum)
    Replace(After.Sum, Gemm.getPreactivation());
}

namespace {
struct SelectGemms : impl::SelectGemmsPassBase<SelectGemms> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<MatmulOp> Products;
    getOperation().walk([&](MatmulOp Product) { Products.push_back(Product); });
    for (MatmulOp Product : Products)
      select(Product, WorkspaceBytes);
    IRRewriter Rewriter(&getContext());
    for (Operation &Entry : *getOperation().getBody())
      (void)runRegionDCE(Rewriter, Entry.getRegions());
  }
};
} // namespace

} // namespace ingot
