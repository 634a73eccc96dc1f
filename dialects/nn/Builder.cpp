#include "dialects/nn/Builder.h"

#include "llvm/ADT/APSInt.h"

using namespace mlir;

namespace ingot::nn {

std::optional<Shape> broadcastShapes(ArrayRef<int64_t> A, ArrayRef<int64_t> B) {
  if (A.size() < B.size())
    std::swap(A, B);
  Shape Result(A);
  for (auto [Size, Other] :
       llvm::zip(llvm::reverse(Result), llvm::reverse(B))) {
    if (Size != Other && Size != 1 && Other != 1)
      return std::nullopt;
    Size = std::max(Size, Other);
  }
  return Result;
}

static Shape broadcastValidShapes(ArrayRef<int64_t> A, ArrayRef<int64_t> B) {
  std::optional<Shape> Result = broadcastShapes(A, B);
  if (!Result)
    llvm::report_fatal_error("built an op on shapes that do not broadcast");
  return *Result;
}

static Shape getAllAxes(Value V) {
  return llvm::to_vector<4>(llvm::seq(rankOf(V)));
}

Expr Builder::cloneOn(Operation *Op, ValueRange Operands, Type Result) {
  Operation *Copy = clone(*Op);
  Copy->setOperands(Operands);
  Copy->getResult(0).setType(Result);
  return (*this)(Copy->getResult(0));
}

Expr Builder::constant(double Number, Type Element, ArrayRef<int64_t> Sizes) {
  if (isa<FloatType>(Element))
    return make<ConstantOp>(DenseElementsAttr::get(
        RankedTensorType::get(Sizes, Element), getFloatAttr(Element, Number)));
  if (Element.isInteger(1))
    return integer(Number != 0 ? 1 : 0, Element, Sizes);
  llvm::APSInt Saturated(Element.getIntOrFloatBitWidth(),
                         Element.isUnsignedInteger());
  bool IsExact = false;
  APFloat(Number).convertToInteger(Saturated, APFloat::rmTowardZero, &IsExact);
  return integer(Saturated.getExtValue(), Element, Sizes);
}

Expr Builder::integer(int64_t Number, Type Element, ArrayRef<int64_t> Sizes) {
  if (isa<FloatType>(Element))
    return constant(static_cast<double>(Number), Element, Sizes);
  if (Element.isInteger(1))
    Number = Number != 0 ? 1 : 0;
  APInt Bits(Element.getIntOrFloatBitWidth(), Number, /*isSigned=*/true,
             /*implicitTrunc=*/true);
  return make<ConstantOp>(
      DenseElementsAttr::get(RankedTensorType::get(Sizes, Element), Bits));
}

Expr Builder::constantLike(double Number, Value Like) {
  return constant(Number, elementOf(Like), shapeOf(Like));
}

Expr Builder::resize(ConstantOp Constant, ArrayRef<int64_t> Sizes) {
  return make<ConstantOp>(cast<DenseElementsAttr>(Constant.getValue())
                              .resizeSplat(typeOf(Constant).clone(Sizes)));
}

Expr Builder::iota(ArrayRef<int64_t> Sizes, Type Element) {
  return make<IotaOp>(RankedTensorType::get(Sizes, Element));
}

std::pair<Value, Value> Builder::unify(Operand Lhs, Operand Rhs) {
  if (!Lhs.Tensor)
    return {constantLike(Lhs.Number, Rhs.Tensor), Rhs.Tensor};
  if (!Rhs.Tensor)
    return {Lhs.Tensor, constantLike(Rhs.Number, Lhs.Tensor)};
  Shape Sizes = broadcastValidShapes(shapeOf(Lhs.Tensor), shapeOf(Rhs.Tensor));
  return {broadcast(Lhs.Tensor, Sizes), broadcast(Rhs.Tensor, Sizes)};
}

Expr Builder::compare(Predicate Kind, Operand Lhs, Operand Rhs) {
  auto [L, R] = unify(Lhs, Rhs);
  return make<CompareOp>(Kind, L, R);
}

Expr Builder::select(Value Condition, Operand OnTrue, Operand OnFalse) {
  auto [L, R] = unify(OnTrue, OnFalse);
  Shape Sizes = broadcastValidShapes(shapeOf(Condition), shapeOf(L));
  return make<SelectOp>(broadcast(Condition, Sizes), broadcast(L, Sizes),
                        broadcast(R, Sizes));
}

template <typename OpT, typename... ArgTs>
Expr Builder::makeView(Value Of, bool IsIdle, ArgTs... Args) {
  if (IsIdle)
    return (*this)(Of);
  if (KeepsPaths && isa<FloatType>(elementOf(Of)) &&
      isa_and_present<OpT, ConcatOp>(Of.getDefiningOp()))
    return (*this)(OpT::create(*this, Args...));
  return make<OpT>(Args...);
}

Expr Builder::convert(Value V, Type Element) {
  return makeView<CastOp>(V, elementOf(V) == Element, typeOf(V).clone(Element),
                          V);
}

Expr Builder::reshape(Value V, ArrayRef<int64_t> Sizes) {
  return makeView<ReshapeOp>(V, shapeOf(V) == Sizes, typeOf(V).clone(Sizes), V);
}

Expr Builder::broadcast(Value V, ArrayRef<int64_t> Sizes) {
  Shape Padded(Sizes.size() - rankOf(V), 1);
  llvm::append_range(Padded, shapeOf(V));
  V = reshape(V, Padded);
  return makeView<BroadcastOp>(V, shapeOf(V) == Sizes, typeOf(V).clone(Sizes),
                               V);
}

Expr Builder::unsqueeze(Value V, ArrayRef<int64_t> Axes) {
  Shape Sizes(shapeOf(V));
  for (int64_t Axis : Axes)
    Sizes.insert(Sizes.begin() + Axis, 1);
  return reshape(V, Sizes);
}

Expr Builder::transpose(Value V, ArrayRef<int64_t> Permutation) {
  return makeView<TransposeOp>(V, llvm::is_sorted(Permutation), V, Permutation);
}

Expr Builder::transpose(Value V) {
  Shape Axes = getAllAxes(V);
  std::swap(Axes.back(), Axes[Axes.size() - 2]);
  return transpose(V, Axes);
}

Expr Builder::slice(Value V, int64_t Axis, int64_t Start, int64_t Size,
                    int64_t Stride) {
  Stride = Size == 1 ? 1 : Stride;
  return makeView<SliceOp>(V, Size == shapeOf(V)[Axis] && Stride == 1, V, Axis,
                           Start, Size, Stride);
}

Expr Builder::concat(ValueRange Pieces, int64_t Axis) {
  return make<ConcatOp>(Pieces, Axis);
}

Expr Builder::pad(Value V, int64_t Axis, int64_t Before, int64_t After,
                  double Fill) {
  SmallVector<Value> Pieces;
  auto AddMargin = [&](int64_t Size) {
    Shape Sizes(shapeOf(V));
    Sizes[Axis] = Size;
    if (Size > 0)
      Pieces.push_back(constant(Fill, elementOf(V), Sizes));
  };
  AddMargin(Before);
  Pieces.push_back(V);
  AddMargin(After);
  return concat(Pieces, Axis);
}

Expr Builder::reduce(Reduction Kind, Value V, ArrayRef<int64_t> Axes) {
  return Axes.empty() ? (*this)(V) : make<ReduceOp>(Kind, V, Axes);
}

Expr Builder::reduceAll(Reduction Kind, Value V) {
  return reduce(Kind, V, getAllAxes(V));
}

Expr Builder::reduceRows(Reduction Kind, Value V) {
  int64_t Last = rankOf(V) - 1;
  return unsqueeze(reduce(Kind, V, Last), Last);
}

Expr Builder::meanOfRows(Value V) {
  return reduceRows(Reduction::Sum, V) / static_cast<double>(shapeOf(V).back());
}

Expr Builder::matmul(Value Lhs, Value Rhs, Precision Format) {
  ArrayRef<int64_t> L = shapeOf(Lhs), R = shapeOf(Rhs);
  if (R.size() <= 2) {
    // One large matmul beats many small ones, and so does its gradient.
    Shape Sizes(L.drop_back());
    llvm::append_range(Sizes, R.drop_front());
    Value Matmul =
        make<MatmulOp>(reshape(Lhs, {countOf(L.drop_back()), L.back()}),
                       reshape(Rhs, {R[0], countOf(R.drop_front())}), Format);
    return reshape(Matmul, Sizes);
  }
  if (L.size() == 1) {
    Shape Sizes(R.drop_back(2));
    Sizes.push_back(R.back());
    return reshape(matmul(unsqueeze(Lhs, 0), Rhs, Format), Sizes);
  }
  Shape Batch = broadcastValidShapes(L.drop_back(2), R.drop_back(2));
  auto Stretch = [&](Value V) {
    Shape Sizes = Batch;
    llvm::append_range(Sizes, shapeOf(V).take_back(2));
    return broadcast(V, Sizes);
  };
  return make<MatmulOp>(Stretch(Lhs), Stretch(Rhs), Format);
}

Expr Builder::clamp(Value Indices, int64_t Rows) {
  return binary<MinimumOp>(binary<MaximumOp>(Indices, 0.0),
                           static_cast<double>(Rows - 1));
}

Expr Builder::oneHot(Value Labels, int64_t Classes) {
  Value Clamped = clamp(Labels, Classes);
  Type Narrow = getIndexTypeFor(Classes, getContext());
  return compare(Predicate::Eq,
                 unsqueeze(convert(Clamped, Narrow), rankOf(Labels)),
                 iota(Classes, Narrow));
}

Expr Builder::flattenPicks(Value Tables, Value Indices) {
  int64_t Rows = shapeOf(Tables)[0], Size = shapeOf(Tables)[1];
  Type Index = getIndexTypeFor(Rows * Size, getContext());
  Value Clamped = clamp(Indices, Size);
  Shape Column(rankOf(Indices), 1);
  Column.front() = Rows;
  return iota(Column, Index) * integer(Size, Index) + convert(Clamped, Index);
}

void declareGlobal(OpBuilder &B, Location Loc, Role Kind, StringRef Name,
                   RankedTensorType Type) {
  GlobalOp::create(B, Loc, GlobalOp::getSymbolFor(Kind, Name), Kind, Type);
}

void decompose(Decomposable Op) {
  Builder B(Op.getLoc(), Op.getOperation());
  Op->replaceAllUsesWith(Op.decompose(B));
  Op.erase();
}

bool broadcastsTo(ArrayRef<int64_t> From, ArrayRef<int64_t> To) {
  return broadcastShapes(From, To) == Shape(To);
}

} // namespace ingot::nn
