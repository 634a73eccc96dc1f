/// \file
/// A plain kernel for each call that a library may refuse. Only a GPU's own
/// library can say what it takes, so the executable must hold the other way.
/// These are small and right, and make no attempt at speed.

#include "compiler/codegen/Arithmetic.h"
#include "compiler/codegen/Dialects.h"
#include "compiler/support/Remarks.h"
#include "compiler/targets/cuda/Passes.h"
#include "dialects/exec/Ops.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

#define GEN_PASS_DEF_CUDASUBSTITUTESPASS
#include "compiler/targets/cuda/Passes.h.inc"

static constexpr Remarks Remark("cuda-substitutes");

static constexpr int64_t Lanes = 128;

/// The place along each axis of \p Sizes, in row-major order.
static Regs unravel(Reg Flat, ArrayRef<int64_t> Sizes) {
  Regs Places(Sizes.size());
  for (size_t Axis = Sizes.size(); Axis-- > 1; Flat = Flat / Sizes[Axis])
    Places[Axis] = Flat % Sizes[Axis];
  Places.front() = Flat;
  return Places;
}

static Reg ravel(const Regs &Places, ArrayRef<int64_t> Sizes) {
  Reg Flat = Places.front();
  for (size_t Axis = 1; Axis < Sizes.size(); ++Axis)
    Flat = Flat * Sizes[Axis] + Places[Axis];
  return Flat;
}

namespace {

/// Writes a kernel in which each element of the result is a sum of terms.
class SumKernel {
public:
  /// It takes a pointer to each of \p Elements.
  SumKernel(Operation *Command, StringRef Name, ArrayRef<Type> Elements)
      : C(Command->getLoc(), Command->getParentOfType<exec::CommandsOp>()),
        Elements(Elements), Func(kernel::FuncOp::create(C, Name, 1, Lanes, 1)) {
    C.createBlock(&Func.getCode(), {},
                  llvm::map_to_vector(Elements, getPointerType),
                  SmallVector<Location>(Elements.size(), C.getLoc()));
  }

  Reg load(size_t Tensor, Reg At) {
    return fromStored(C.load(pointer(Tensor), At, 1), Elements[Tensor]);
  }
  void store(size_t Tensor, Reg At, Reg Number) {
    C.store(toStored(Number, Elements[Tensor]), pointer(Tensor), At);
  }

  /// Hands \p Finish each of \p Count sums of \p Terms values of \p Term. Where
  /// a few sums are long, a whole group takes each.
  void sum(int64_t Count, int64_t Terms, function_ref<Reg(Reg At, Reg)> Term,
           function_ref<void(Reg At, Reg Sum)> Finish) {
    bool IsShared = Terms >= Lanes && Terms > Count / Lanes;
    Func.setGroups(IsShared ? Count : llvm::divideCeilSigned(Count, Lanes));
    Reg Group = C.make<kernel::GroupIdOp>(), Lane = C.make<kernel::LaneIdOp>();
    auto Add = [&](Reg At, Reg First, int64_t Step) {
      return C
          .loop(First, Terms, Step, {C.real(0)},
                [&](Reg Number, const Regs &Sum) {
                  return Regs{Sum.front() + Term(At, Number)};
                })
          .front();
    };
    if (IsShared) {
      Reg Sum = C.make<kernel::ReduceLanesOp>(Reduction::Sum,
                                              Add(Group, Lane, Lanes));
      return C.when(compare(Lane, Predicate::Eq, 0),
                    [&] { Finish(Group, Sum); });
    }
    Reg At = Group * Lanes + Lane;
    C.when(compare(At, Predicate::Lt, Count),
           [&] { Finish(At, Add(At, C.index(0), 1)); });
  }

private:
  Value pointer(size_t Tensor) { return Func.getBody()->getArgument(Tensor); }

  Code C;
  SmallVector<Type> Elements;
  kernel::FuncOp Func;
};

/// The pixel and the tap behind one term of a convolution.
struct Tap {
  /// In the images, the filter and the features. All are valid places even
  /// if the term does not exist.
  std::array<Regs, 3> Places;
  Reg Exists;
};

} // namespace

static void emit(exec::GemmOp Op, StringRef Name) {
  Type Sums = Op.getResultElement().value_or(Op.getElement());
  SmallVector<Type> Elements{Op.getElement(), Op.getElement()};
  Elements.append(Op.hasAddendApart() ? 2 : 1, Sums);
  SumKernel Kernel(Op, Name, Elements);
  ArrayRef<int64_t> Sizes = Op.getSizes().drop_back(), L = Op.getLhsStrides(),
                    R = Op.getRhsStrides();
  Kernel.sum(
      countOf(Sizes), Op.getSizes().back(),
      [&](Reg At, Reg K) {
        Regs P = unravel(At, Sizes);
        Reg Lhs = Kernel.load(0, P[0] * L[0] + P[1] * L[1] + K * L[2]);
        return Lhs * Kernel.load(1, P[0] * R[0] + K * R[1] + P[2] * R[2]);
      },
      [&](Reg At, Reg Sum) {
        Kernel.store(Elements.size() - 1, At,
                     Op.getAddend() ? Sum + Kernel.load(2, At) : Sum);
      });
}

/// Clamps \p Place, and has \p Exists say whether that left it alone.
static Reg keepBelow(Reg Place, int64_t Limit, Reg &Exists) {
  Reg Kept = minimum(maximum(Place, 0), Limit - 1);
  Exists = Exists & compare(Kept, Predicate::Eq, Place);
  return Kept;
}

/// From a place in the features, and a row, column and channel of the filter.
static Tap findPixel(exec::ConvOp Op, const Regs &Feature, const Regs &Window) {
  Code &C = Feature.front().code();
  ArrayRef<int64_t> Images = Op.getImagesShape(), Filter = Op.getFilterShape();
  Reg Exists = C.constant(C.getBoolAttr(true));
  Regs Pixel{Feature[0]};
  for (int Axis : {0, 1})
    Pixel.push_back(keepBelow(Feature[1 + Axis] * Op.getStride()[Axis] +
                                  Window[Axis] * Op.getDilation()[Axis] -
                                  Op.getPadding()[Axis],
                              Images[1 + Axis], Exists));
  int64_t InGroup = Filter[0] / (Images[3] / Filter[3]);
  Pixel.push_back(Feature[3] / InGroup * Filter[3] + Window[2]);
  return {{Pixel, {Feature[3], Window[0], Window[1], Window[2]}, Feature},
          Exists};
}

/// From a place in the images, a row and column of the filter, and one of the
/// features of that channel's group.
static Tap findFeature(exec::ConvOp Op, const Regs &Pixel, const Regs &Window,
                       int64_t InGroup) {
  Code &C = Pixel.front().code();
  int64_t Depth = Op.getFilterShape()[3];
  Reg Exists = C.constant(C.getBoolAttr(true));
  Regs Feature{Pixel[0]};
  for (int Axis : {0, 1}) {
    int64_t Stride = Op.getStride()[Axis];
    Reg Start = keepBelow(Pixel[1 + Axis] + Op.getPadding()[Axis] -
                              Window[Axis] * Op.getDilation()[Axis],
                          Op.getFeaturesShape()[1 + Axis] * Stride, Exists);
    Exists = Exists & compare(Start % Stride, Predicate::Eq, 0);
    Feature.push_back(Start / Stride);
  }
  Feature.push_back(Pixel[3] / Depth * InGroup + Window[2]);
  return {
      {Pixel, {Feature[3], Window[0], Window[1], Pixel[3] % Depth}, Feature},
      Exists};
}

static void emit(exec::ConvOp Op, StringRef Name) {
  enum Tensor : uint8_t { Images, Filter, Features };
  std::array Shapes{Op.getImagesShape(), Op.getFilterShape(),
                    Op.getFeaturesShape()};
  int64_t InGroup = Shapes[Filter][0] / (Shapes[Images][3] / Shapes[Filter][3]);
  Tensor Result = Features;
  Shape Terms(Shapes[Filter].drop_front());
  if (Op.getPart() == ConvPart::Data) {
    Result = Images;
    Terms.back() = InGroup;
  } else if (Op.getPart() == ConvPart::Filter) {
    Result = Filter;
    Terms = Shape(Shapes[Features].drop_back());
  }

  SumKernel Kernel(Op, Name, SmallVector<Type>(3, Op.getElement()));
  auto FindTap = [&](const Regs &At, const Regs &Term) {
    if (Result == Filter)
      return findPixel(Op, {Term[0], Term[1], Term[2], At[0]},
                       {At[1], At[2], At[3]});
    return Result == Images ? findFeature(Op, At, Term, InGroup)
                            : findPixel(Op, At, Term);
  };
  Kernel.sum(
      countOf(Shapes[Result]), countOf(Terms),
      [&](Reg At, Reg Term) {
        Regs Place = unravel(At, Shapes[Result]);
        Tap Found = FindTap(Place, unravel(Term, Terms));
        Regs Factors;
        for (Tensor Each : {Images, Filter, Features})
          if (Each != Result)
            Factors.push_back(
                Kernel.load(Each, ravel(Found.Places[Each], Shapes[Each])));
        return choose(Found.Exists, Factors[0] * Factors[1], 0);
      },
      [&](Reg At, Reg Sum) { Kernel.store(Result, At, Sum); });
}

/// All that shapes the kernel of \p Op, which is not where its tensors lie.
template <typename OpT>
static Attribute describe(OpT Op) {
  mlir::Builder B(Op.getContext());
  NamedAttrList Facts;
  for (StringRef Name : OpT::getAttributeNames())
    if (Attribute Value = Op->getAttr(Name);
        Value && !isa<exec::SliceAttr>(Value))
      Facts.append(Name, Value);
  if constexpr (std::is_same_v<OpT, exec::GemmOp>) {
    Facts.erase(Op.getActivationAttrName());
    Facts.erase(Op.getSummedAttrName());
    if (Op.getAddend())
      Facts.append("apart", B.getBoolAttr(Op.hasAddendApart()));
  }
  return Facts.getDictionary(Op.getContext());
}

namespace {
struct CudaSubstitutes : impl::CudaSubstitutesPassBase<CudaSubstitutes> {
  void runOnOperation() override {
    DenseMap<Attribute, FlatSymbolRefAttr> Kernels;
    auto Provide = [&](auto Op) {
      FlatSymbolRefAttr &Kernel = Kernels[describe(Op)];
      if (!Kernel) {
        Kernel = FlatSymbolRefAttr::get(
            &getContext(), "substitute_" + std::to_string(Kernels.size() - 1));
        emit(Op, Kernel.getValue());
      }
      Op.setSubstituteAttr(Kernel);
    };
    for (auto List : getOperation().getOps<exec::CommandsOp>()) {
      List.walk([&](exec::GemmOp Gemm) { Provide(Gemm); });
      List.walk([&](exec::ConvOp Conv) { Provide(Conv); });
    }
    Remark.count(getOperation(), "kernels", Kernels.size());
  }
};
} // namespace

} // namespace ingot
