/// \file
/// Sources, shape ops and reductions.

#include "test/reference/Families.h"
#include "test/reference/Philox.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::reference {

static Tensor fromAttribute(ElementsAttr Elements) {
  Tensor Result(Elements.getType());
  if (Result.isFloat()) {
    for (auto [To, From] : llvm::zip(Result, Elements.getValues<APFloat>()))
      To.Real = From.convertToDouble();
  } else {
    for (auto [To, From] : llvm::zip(Result, Elements.getValues<APInt>()))
      To.Integer = static_cast<int64_t>(From.getZExtValue());
  }
  return Result;
}

static Tensor define(ConstantOp Op, ArrayRef<Tensor>) {
  return fromAttribute(Op.getValue());
}

static Tensor define(DataOp Op, ArrayRef<Tensor>) {
  return fromAttribute(Op.getValue());
}

static Tensor define(IotaOp Op, ArrayRef<Tensor>) {
  Tensor Result(Op.getType());
  for (int64_t I : llvm::seq(Result.size()))
    Result[I].Integer = I;
  return Result;
}

static Tensor define(RandomOp Op, ArrayRef<Tensor> In) {
  uint64_t Seed = In[0][0].Integer, Stream = In[1][0].Integer,
           Draw = In[2][0].Integer, Position = In[3][0].Integer;
  Tensor Result(Op.getType());
  for (Scalar &Value : Result) {
    PhiloxWords Words = philox(
        {lowHalf(Position), highHalf(Position), lowHalf(Stream), lowHalf(Draw)},
        {lowHalf(Seed), highHalf(Seed)});
    double U0 = (Words[0] >> 8) * 0x1p-24, U1 = (Words[1] >> 8) * 0x1p-24;
    Value.Real = Op.getDistribution() == Distribution::Uniform
                     ? U0
                     : std::sqrt(-2 * std::log(1 - U0)) *
                           std::cos(2 * std::numbers::pi * U1);
    ++Position;
  }
  return Result;
}

/// The tensor that has `Compute(Place)` at each place.
static Tensor tabulate(Type Like, function_ref<Scalar(Index)> Compute) {
  Tensor Result(Like);
  forEachIndex(Result.shape(),
               [&](const Index &Place) { Result.at(Place) = Compute(Place); });
  return Result;
}

static Tensor define(ReshapeOp Op, ArrayRef<Tensor> In) {
  Tensor Result(Op.getType());
  llvm::copy(In[0], Result.begin());
  return Result;
}

static Tensor define(BroadcastOp Op, ArrayRef<Tensor> In) {
  return tabulate(Op.getType(), [&](Index Place) {
    for (auto [Coordinate, Size] : llvm::zip(Place, In[0].shape()))
      Coordinate %= Size;
    return In[0].at(Place);
  });
}

static Tensor define(TransposeOp Op, ArrayRef<Tensor> In) {
  return tabulate(Op.getType(), [&](Index Place) {
    Index From(Place.size());
    for (auto [Axis, Coordinate] : llvm::zip(Op.getPermutation(), Place))
      From[Axis] = Coordinate;
    return In[0].at(From);
  });
}

static Tensor define(SliceOp Op, ArrayRef<Tensor> In) {
  return tabulate(Op.getType(), [&](Index Place) {
    Place[Op.getAxis()] = Op.getStart() + Place[Op.getAxis()] * Op.getStride();
    return In[0].at(Place);
  });
}

static Tensor define(ConcatOp Op, ArrayRef<Tensor> In) {
  int64_t Axis = Op.getAxis();
  return tabulate(Op.getType(), [&](Index Place) {
    const Tensor *Piece = In.begin();
    for (; Place[Axis] >= Piece->shape()[Axis]; ++Piece)
      Place[Axis] -= Piece->shape()[Axis];
    return Piece->at(Place);
  });
}

/// The position in \p Table that the gathered element at \p Position names.
static int64_t lookUp(const Tensor &Table, const Tensor &Indices,
                      int64_t Position) {
  int64_t Rows = Table.shape().front(), Width = Table.size() / Rows;
  return clampIndex(Indices[Position / Width], Rows) * Width + Position % Width;
}

static Tensor define(GatherOp Op, ArrayRef<Tensor> In) {
  Tensor Result(Op.getType());
  for (int64_t I : llvm::seq(Result.size()))
    Result[I] = In[0][lookUp(In[0], In[1], I)];
  return Result;
}

/// The same, where each row of \p Indices has a table of its own.
static int64_t lookUpOwn(const Tensor &Tables, const Tensor &Indices,
                         int64_t Position) {
  int64_t Count = Tables.shape()[0], Rows = Tables.shape()[1];
  int64_t Width = Tables.size() / Count / Rows, Index = Position / Width;
  int64_t Row = Index / (Indices.size() / Count) * Rows +
                clampIndex(Indices[Index], Rows);
  return Row * Width + Position % Width;
}

static Tensor define(PickOp Op, ArrayRef<Tensor> In) {
  Tensor Result(Op.getType());
  for (int64_t I : llvm::seq(Result.size()))
    Result[I] = In[0][lookUpOwn(In[0], In[1], I)];
  return Result;
}

static void addTo(Scalar &Sum, Scalar Term) {
  Sum = {Sum.Real + Term.Real, wrappingAdd(Sum.Integer, Term.Integer)};
}

static Tensor define(PickGradOp Op, ArrayRef<Tensor> In) {
  Tensor Result(Op.getType());
  for (int64_t I : llvm::seq(In[0].size()))
    addTo(Result[lookUpOwn(Result, In[1], I)], In[0][I]);
  return Result;
}

static Tensor define(ScatterAddOp Op, ArrayRef<Tensor> In) {
  Tensor Result(Op.getType());
  for (int64_t I : llvm::seq(In[0].size()))
    addTo(Result[lookUp(Result, In[1], I)], In[0][I]);
  return Result;
}

static Tensor define(PutRowsOp, ArrayRef<Tensor> In) {
  Tensor Result = In[0];
  for (int64_t I : llvm::seq(In[1].size()))
    if (In[2][I / (In[1].size() / In[2].size())].Integer >= 0)
      Result[lookUp(Result, In[2], I)] = In[1][I];
  return Result;
}

static Tensor define(CumsumOp Op, ArrayRef<Tensor> In) {
  Tensor Result = In[0];
  forEachIndex(Result.shape(), [&](const Index &Place) {
    Index Before = Place;
    if (Before[Op.getAxis()]-- > 0)
      addTo(Result.at(Place), Result.at(Before));
  });
  return Result;
}

static Tensor define(DistributeOp Op, ArrayRef<Tensor> In) {
  Tensor Result(Op.getType());
  for (int64_t I : llvm::seq(Result.size()))
    Result[In[1][I].Integer] = In[0][I];
  return Result;
}

static Tensor define(CountBelowOp Op, ArrayRef<Tensor> In) {
  Tensor Result(Op.getType());
  int64_t Length = In[0].shape().back(),
          Served = Result.size() / (In[0].size() / Length);
  for (int64_t I : llvm::seq(Result.size()))
    Result[I].Integer = llvm::count_if(
        ArrayRef(&In[0][I / Served * Length], Length),
        [&](Scalar Each) { return Each.Integer < In[1][I].Integer; });
  return Result;
}

static Tensor define(RangeSumOp Op, ArrayRef<Tensor> In) {
  return tabulate(Op.getType(), [&](Index Place) {
    Scalar Sum;
    for (int64_t Row = In[1][Place[0]].Integer; Row < In[2][Place[0]].Integer;
         ++Row)
      Sum.Real += In[0].at({Row, Place[1]}).Real;
    return Sum;
  });
}

/// Combines both halves, of which the unused one is and stays 0.
static Scalar combine(Reduction Kind, Scalar A, Scalar B) {
  switch (Kind) {
  case Reduction::Sum:
    return {A.Real + B.Real, wrappingAdd(A.Integer, B.Integer)};
  case Reduction::Max:
  case Reduction::ExpSum:
    return {maximum(A.Real, B.Real), std::max(A.Integer, B.Integer)};
  case Reduction::Min:
    return {minimum(A.Real, B.Real), std::min(A.Integer, B.Integer)};
  }
  llvm_unreachable("unknown reduction");
}

static Tensor define(ReduceOp Op, ArrayRef<Tensor> In) {
  Tensor Result(Op.getType());
  ArrayRef<int64_t> Axes = Op.getAxes();
  Reduction Kind = Op.getKind();
  forEachIndex(In[0].shape(), [&](const Index &Place) {
    Index Kept;
    bool IsFirst = true;
    for (int64_t Axis : llvm::seq<int64_t>(Place.size())) {
      if (llvm::is_contained(Axes, Axis))
        IsFirst &= Place[Axis] == 0;
      else
        Kept.push_back(Place[Axis]);
    }
    Scalar &Total = Result.at(Kept);
    Total = IsFirst ? In[0].at(Place) : combine(Kind, Total, In[0].at(Place));
  });
  if (Kind != Reduction::ExpSum)
    return Result;
  Tensor Sums(Op.getType());
  int64_t Columns = In[0].size() / Sums.size();
  for (int64_t I : llvm::seq(In[0].size()))
    if (double X = In[0][I].Real; X != -INFINITY)
      Sums[I / Columns].Real += std::exp(X - Result[I / Columns].Real);
  return Sums;
}

static Tensor define(MatmulOp Op, ArrayRef<Tensor> Operands) {
  Tensors In = roundOperands(Operands, Op.getPrecision());
  Tensor Result(Op.getType());
  int64_t M = In[0].shape().drop_back().back(), K = In[0].shape().back(),
          N = In[1].shape().back();
  for (int64_t Row : llvm::seq(Result.size() / N)) {
    int64_t Batch = Row / M;
    for (int64_t Term = 0; Term < K; ++Term)
      for (int64_t Column = 0; Column < N; ++Column)
        Result[Row * N + Column].Real +=
            In[0][Row * K + Term].Real *
            In[1][(Batch * K + Term) * N + Column].Real;
  }
  return Result;
}

static Tensor define(ExpertsOp Op, ArrayRef<Tensor> Operands) {
  Tensors In = roundOperands(Operands.take_front(2), Op.getPrecision());
  return tabulate(Op.getType(), [&](Index Place) {
    int64_t Expert = clampIndex(Operands[2][Place[0]], In[1].shape()[0]);
    Scalar Sum;
    for (int64_t Term : llvm::seq(In[0].shape()[1]))
      Sum.Real += In[0].at({Place[0], Term}).Real *
                  In[1].at({Expert, Term, Place[1]}).Real;
    return Sum;
  });
}

static Tensor define(ExpertsGradOp Op, ArrayRef<Tensor> Operands) {
  Tensors In = roundOperands(Operands.take_front(2), Op.getPrecision());
  int64_t Experts = shapeOf(Op)[0];
  return tabulate(Op.getType(), [&](Index Place) {
    Scalar Sum;
    for (int64_t Row : llvm::seq(Operands[2].size()))
      if (clampIndex(Operands[2][Row], Experts) == Place[0])
        Sum.Real +=
            In[0].at({Row, Place[1]}).Real * In[1].at({Row, Place[2]}).Real;
    return Sum;
  });
}

Tensors evaluatePrimitive(Operation *Op, ArrayRef<Tensor> In) {
  return TypeSwitch<Operation *, Tensors>(Op)
      .Case<ConstantOp, DataOp, IotaOp, RandomOp, ReshapeOp, BroadcastOp,
            TransposeOp, SliceOp, ConcatOp, GatherOp, PickOp, PickGradOp,
            ScatterAddOp, PutRowsOp, CumsumOp, ExpertsOp, ExpertsGradOp,
            DistributeOp, CountBelowOp, RangeSumOp, ReduceOp, MatmulOp>(
          [&](auto Known) { return Tensors{define(Known, In)}; })
      .Default([](Operation *) { return Tensors(); });
}

} // namespace ingot::reference
