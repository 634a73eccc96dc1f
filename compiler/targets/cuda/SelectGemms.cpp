/// \file
/// Turns matmuls into nn.gemm, with as much around them as a library takes.

#include "compiler/analysis/Views.h"
#include "compiler/support/Remarks.h"
#include "compiler/support/Wording.h"
#include "compiler/targets/cuda/Chips.h"
#include "compiler/targets/cuda/Gelu.h"
#include "compiler/targets/cuda/OperandSums.h"
#include "compiler/targets/cuda/Passes.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Builder.h"
#include "dialects/nn/Slices.h"
#include "runtime/abi/Cuda.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_SELECTGEMMSPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("select-gemms");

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
  if (isInStep(Operand.getDefiningOp()))
    Remark.missed(
        Operand.getLoc(),
        "a matmul needs a copy of this {0}, since no strides describe it",
        formatType(Operand.getType()));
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
/// The ops after a matmul that its call takes over.
struct Epilogue {
  /// With \p Half, a 16-bit type, it looks for a result and an addend of that
  /// type. Only then may the result's own type differ from the matmul's.
  Epilogue(MatmulOp Matmul, Type Half, bool TakesBias = true)
      : Matmul(Matmul), Half(Half), Sum(Matmul), TakesBias(TakesBias),
        IsOneCall(asMatrices(Matmul).front() <= abi::MostMatrices) {
    // In 16 bits the graph states a rounding that the library would skip.
    if (!elementOf(Sum).isF32())
      return;
    while (Sum.hasOneUse() &&
           absorb(**Sum.user_begin(), shapeOf(Matmul).back()))
      Sum = Sum.user_begin()->getResult(0);
    if (Sum.hasOneUse() && isa<ReluOp>(*Sum.user_begin())) {
      Kind = Activation::Relu;
      Activated = Sum.user_begin()->getResult(0);
    }
    if (Value Wide = result(); Half && Wide.hasOneUse()) {
      auto Cast = dyn_cast<CastOp>(*Wide.user_begin());
      if (Cast && elementOf(Cast) == Half)
        Narrowed = Cast;
    }
    // The library's tanh is as coarse as the operands of a tf32 matmul.
    if (!Activated && (Narrowed || Matmul.getPrecision() == Precision::TF32))
      absorbGelu();
  }

  void absorbGelu() {
    constexpr int64_t KeptAlignment = 8;
    bool MayKeep = shapeOf(Matmul).back() % KeptAlignment == 0;
    Value Input = result();
    if (std::optional<GeluMatch> Gelu = findGeluOf(Input)) {
      if (Gelu->InputIsNeeded && !MayKeep)
        return;
      Kind = Activation::Gelu;
      Activated = Gelu->Result;
      Needed = Gelu->InputIsNeeded ? Input : Value();
    } else if (Narrowed && MayKeep && !Bias && !Addend) {
      std::optional<GeluMatch> Slope = findGeluGradOf(Input);
      if (!Slope || Slope->InputIsNeeded || !findAddend(Slope->Kept) ||
          !Slope->Kept.getDefiningOp()->isBeforeInBlock(Matmul))
        return;
      Kind = Activation::GeluGrad;
      Activated = Slope->Result;
      Kept = Slope->Kept;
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
    // A later matmul takes this one as its addend, so that the sum grows in one
    // buffer as its terms come.
    if (auto Term = View::dense(Other).Base.getDefiningOp<MatmulOp>();
        Term && Other.hasOneUse() && Matmul->isBeforeInBlock(Term))
      return false;
    Addend = findAddend(Narrow ? Narrow : Other);
    return static_cast<bool>(Addend);
  }

  Value result() const {
    if (Narrowed && (!Activated || Kind == Activation::Relu))
      return Narrowed;
    return Activated ? Activated : Sum;
  }

  MatmulOp Matmul;
  Type Half;
  /// The matmul with all that is added to it, its activation, and its rounding
  /// to 16 bits. That follows a ReLU, and precedes a GELU.
  Value Sum, Activated, Narrowed;
  /// GELU's input: where this call must store it, and where it reads it.
  Value Needed, Kept;
  Value Bias, Addend;
  OpOperand *BiasUse = nullptr;
  bool TakesBias;
  /// If one of several calls is refused, all are made again in another way,
  /// which would count a sum in place twice.
  bool IsOneCall;
  Activation Kind = Activation::None;
};
} // namespace

static void explain(MatmulOp Matmul, const Epilogue &After) {
  static constexpr std::array Names{"", "ReLU", "GELU", "the slope of GELU"};
  SmallVector<StringRef> Parts;
  for (auto [Has, Name] :
       {std::pair(After.Bias, "a bias"),
        {After.Addend, "an addend"},
        {After.Activated, Names[static_cast<size_t>(After.Kind)]}})
    if (Has)
      Parts.push_back(Name);
  if (!Parts.empty())
    Remark.passed(Matmul.getLoc(),
                  "the library applies {0:$[ and ]} to this matmul",
                  llvm::iterator_range(Parts));
  if (!After.Activated && findGeluOf(After.result()))
    Remark.missed(Matmul.getLoc(),
                  "the GELU of this matmul is a kernel of its own, since {0}",
                  After.Narrowed || Matmul.getPrecision() == Precision::TF32
                      ? "its columns are no multiple of 8"
                      : "the library's is as coarse as tf32");
}

static void select(MatmulOp Matmul, int64_t WorkspaceBytes) {
  Epilogue After(Matmul,
                 getHalfType(Matmul.getPrecision(), Matmul.getContext()));
  if (After.Half && !After.Narrowed)
    After = Epilogue(Matmul, Type());
  // The library refuses a bias for one row or column, and the fallback would
  // round twice. So a kernel does just what the library does for other shapes.
  if (After.Half && After.Bias &&
      llvm::is_contained(shapeOf(Matmul).take_back(2), 1)) {
    nn::Builder B(Matmul.getLoc(), After.BiasUse->getOwner());
    After.BiasUse->set(B.toF32(B.convert(After.BiasUse->get(), After.Half)));
    After = Epilogue(Matmul, Type(), /*TakesBias=*/false);
  }
  if (Remarks::areHeard(Matmul.getContext()) && isInStep(Matmul))
    explain(Matmul, After);
  View Lhs = findMatrices(Matmul.getLhs()), Rhs = findMatrices(Matmul.getRhs());
  nn::Builder B(Matmul.getLoc(), After.Sum.getDefiningOp());
  Type Element = elementOf(After.result());
  Type Result = RankedTensorType::get(asMatrices(Matmul), Element);
  Type Workspace = RankedTensorType::get(
      WorkspaceBytes, B.getIntegerType(8, /*isSigned=*/false));
  Value Bias = After.Bias ? B.convert(After.Bias, Element) : Value();
  auto Gemm = GemmOp::create(
      B, Result, Workspace, After.Needed ? Result : Type(), Lhs.Base, Rhs.Base,
      After.Addend, Bias, After.Kept, Lhs.Sizes[2], Lhs.Offset, Lhs.Strides,
      Rhs.Offset, Rhs.Strides, After.Kind, Summed::None,
      Matmul.getPrecision() == Precision::TF32);
  auto Replace = [&](Value Old, Value New) {
    Old.replaceAllUsesWith(B.reshape(New, shapeOf(Old)));
  };
  Replace(After.result(), Gemm.getResult());
  if (After.Needed)
    Replace(After.Needed, Gemm.getSide());
}

static bool isPatches(Value V) {
  Operation *Source = V.getDefiningOp();
  if (isa_and_present<ReshapeOp, TransposeOp, ConcatOp>(Source))
    return isPatches(Source->getOperand(0));
  return isa_and_present<PatchesOp>(Source);
}

/// A library would need them in memory, where each pixel lies once for each
/// tap.
static bool multipliesNarrowPatches(MatmulOp Matmul) {
  Type Element = elementOf(Matmul.getLhs());
  return isHalf(Element) && elementOf(Matmul.getRhs()) == Element &&
         llvm::any_of(Matmul.getOperands(), isPatches);
}

namespace {
struct SelectGemms : impl::SelectGemmsPassBase<SelectGemms> {
  using Base::Base;

  void runOnOperation() override {
    int64_t Workspace = WorkspaceBytes;
    if (auto Settings = exec::SettingsOp::of(getOperation());
        Settings && Settings.getLeanWorkspace())
      Workspace = std::min(Workspace, LeanWorkspaceBytes);
    SmallVector<MatmulOp> Matmuls;
    getOperation().walk([&](MatmulOp Matmul) {
      if (Chip < cuda::FirstWithTiles || !multipliesNarrowPatches(Matmul))
        Matmuls.push_back(Matmul);
    });
    for (MatmulOp Matmul : Matmuls)
      select(Matmul, Workspace);
    eraseDeadOps(getOperation());
    SmallVector<GemmOp> Gemms;
    getOperation().walk([&](GemmOp Gemm) { Gemms.push_back(Gemm); });
    for (GemmOp Gemm : Gemms)
      if (GemmOp Summing = takeOverSums(Gemm); Summing && isInStep(Summing))
        Remark.passed(Summing.getLoc(),
                      "the library also sums an operand of this matmul");
    // An addend may be a matmul that became a call after its user did.
    int64_t Calls = 0, Epilogues = 0;
    getOperation().walk([&](GemmOp Gemm) {
      if (isInStep(Gemm)) {
        ++Calls;
        Epilogues += Gemm.getAddend() || Gemm.hasEpilogue();
      }
      if (Value Addend = Gemm.getAddend())
        Gemm.getAddendMutable().assign(View::dense(Addend).Base);
    });
    eraseDeadOps(getOperation());
    if (Calls != 0)
      Remark.decided(getOperation(),
                     "cuBLASLt computes {0}, {1} with an addend, a bias or an "
                     "activation folded in to save a pass over memory",
                     formatNoun(Calls, "matmul", "matmuls"), Epilogues);
  }
};
} // namespace

} // namespace ingot
