/// \file
/// Sorting, and indices that hold a place along one axis.

#include "frontend/builtins/Builtin.h"
#include "frontend/builtins/Conversion.h"
#include "frontend/values/Printing.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

namespace {

/// Sees tensors as nn.pick does: the axes that the indices share with the table
/// as one, the indexed axis, and those that they repeat along as another.
class AlongAxis {
public:
  /// \p Sizes are the table's, once it is stretched to fit \p Indices.
  AlongAxis(nn::Builder &B, ArrayRef<int64_t> Sizes, Value Indices,
            int64_t Axis)
      : B(B), Sizes(Sizes), Axis(Axis) {
    Shape Repeated;
    for (int64_t Each : llvm::seq(rankOf(Indices)))
      if (Each != Axis)
        (shapeOf(Indices)[Each] == 1 ? Repeated : Order).push_back(Each);
    for (int64_t Each : Order)
      Tables *= Sizes[Each];
    Order.push_back(Axis);
    llvm::append_range(Order, Repeated);
  }

  Value flatten(Value V) const {
    int64_t Along = shapeOf(V)[Axis];
    return B.reshape(B.transpose(V, Order),
                     {Tables, Along, countOf(V) / (Tables * Along)});
  }
  Value flattenIndices(Value V) const {
    return B.reshape(flatten(V), {Tables, shapeOf(V)[Axis]});
  }
  Value restore(Value Flat) const {
    Shape Own = Sizes;
    Own[Axis] = shapeOf(Flat)[1];
    applyPermutationToVector(Own, Order);
    return B.transpose(B.reshape(Flat, Own), invertPermutationVector(Order));
  }

private:
  nn::Builder &B;
  Shape Sizes, Order;
  int64_t Axis, Tables = 1;
};

} // namespace

static Value take(nn::Builder &B, Value Table, Value Indices, int64_t Axis) {
  AlongAxis Seen(B, shapeOf(Table), Indices, Axis);
  return Seen.restore(
      B.make<PickOp>(Seen.flatten(Table), Seen.flattenIndices(Indices)));
}

/// The shape that \p V and \p Other broadcast to, but for its own \p Axis.
static std::optional<Shape> stretch(Value V, Value Other, int64_t Axis) {
  if (rankOf(V) != rankOf(Other))
    return std::nullopt;
  Shape Sizes(shapeOf(Other));
  Sizes[Axis] = 1;
  return broadcastShapes(shapeOf(V), Sizes);
}

static Object takeAlongAxis(BuiltinCall &C) {
  Value Table = requireAxis(toTensor(C.E, C[0]), C[0]),
        Indices = toIndices(C.E, C[1]);
  int64_t Axis = C[2].asAxis(shapeOf(Table));
  std::optional<Shape> Sizes = stretch(Table, Indices, Axis);
  if (!Sizes)
    failMismatch(C.Where,
                 llvm::formatv("the indices {0} must have the axes of {1}, and "
                               "broadcast with it along all but axis {2}",
                               printShape(Indices), printShape(Table), Axis),
                 C[0], C[1]);
  checkShape(*Sizes, C.Where);
  Table = C.B.broadcast(Table, *Sizes);
  (*Sizes)[Axis] = shapeOf(Indices)[Axis];
  checkShape(*Sizes, C.Where);
  return take(
      C.B, Table,
      C.E.requireInRange("index", C[1].with(Indices), shapeOf(Table)[Axis]),
      Axis);
}

static Object scatterAdd(BuiltinCall &C) {
  SmallVector<Value> Terms = promote(C.E, {C[0], C[2]}, AtLeast::Integer);
  Value Table = requireAxis(Terms[0], C[0]), Indices = toIndices(C.E, C[1]);
  int64_t Axis = C[3].asAxis(shapeOf(Table));
  Shape Sizes(shapeOf(Table));
  if (rankOf(Indices) == rankOf(Table))
    Sizes[Axis] = shapeOf(Indices)[Axis];
  if (rankOf(Indices) != rankOf(Table) ||
      !broadcastsTo(shapeOf(Indices), Sizes) ||
      !broadcastsTo(shapeOf(Terms[1]), Sizes))
    fail(C.Where,
         "the index {0} must have the axes of {1}, and it and the source {2} "
         "must broadcast to that shape along all but axis {3}",
         printShape(Indices), printShape(Table), printShape(Terms[1]), Axis);
  checkShape(Sizes, C.Where);
  Indices =
      C.E.requireInRange("index", C[1].with(Indices), shapeOf(Table)[Axis]);

  Type Sums = getSumType(elementOf(Table));
  AlongAxis Seen(C.B, shapeOf(Table), Indices, Axis);
  Value Updates =
      Seen.flatten(C.B.convert(C.B.broadcast(Terms[1], Sizes), Sums));
  Shape Flat(shapeOf(Updates));
  Flat[1] = shapeOf(Table)[Axis];
  Value Added = C.B.make<PickGradOp>(RankedTensorType::get(Flat, Sums), Updates,
                                     Seen.flattenIndices(Indices));
  return C.B.convert(C.B.convert(Table, Sums) + Seen.restore(Added),
                     elementOf(Table));
}

/// The first \p Count elements along \p Along, or all, and their places.
static std::pair<Value, Value> sortAlong(BuiltinCall &C, const Argument &Count,
                                         const Argument &Along,
                                         bool Descending) {
  Value Input = requireAxis(toTensor(C.E, C[0]), C[0]);
  int64_t Axis = Along.asAxis(shapeOf(Input)), Last = rankOf(Input) - 1;
  int64_t Size = shapeOf(Input)[Axis];
  if (Size >= MostSorted)
    fail(C.Where, "an axis to sort must have fewer than 2 ** 30 places");
  Value Places =
      C.B.make<ArgsortOp>(moveAxis(C.B, toOrdered(C.B, Input), Axis, Last),
                          Count.valueOr(Size).asIntegerIn(1, Size), Descending);
  Places = moveAxis(C.B, Places, Last, Axis);
  return {take(C.B, Input, Places, Axis),
          C.B.convert(Places, C.B.getI64Type())};
}

static Object sort(BuiltinCall &C) {
  auto [Values, Places] = sortAlong(C, {}, C[1], C[2].asBool());
  return C.Name == "argsort" ? Places : C.E.makeList({Values, Places}, C.Where);
}

static Object topk(BuiltinCall &C) {
  C[1].asInteger();
  auto [Values, Places] = sortAlong(C, C[1], C[2], C[3].asBool());
  return C.E.makeList({Values, Places}, C.Where);
}

std::vector<Builtin> getOrderingBuiltins() {
  return {
      /// (x, axis = -1, descending = false): Two results: the elements in
      /// order, and the `i64` place of each. Equal ones keep their order, and
      /// NaN is the greatest.
      {"sort",
       {"x", "axis", "descending"},
       1,
       sort,
       {{"axis", -1}, {"descending", false}}},
      /// (x, axis = -1, descending = false): Only those places.
      {"argsort",
       {"x", "axis", "descending"},
       1,
       sort,
       {{"axis", -1}, {"descending", false}}},
      /// (x, k, axis = -1, largest = true): The first `k` of a descending
      /// `sort`, or of an ascending one if not `largest`.
      {"topk",
       {"x", "k", "axis", "largest"},
       2,
       topk,
       {{"axis", -1}, {"largest", true}}},
      /// (x, indices, axis = -1): The elements at those places along the axis.
      /// The two broadcast along the others.
      {"take_along_axis",
       {"x", "indices", "axis"},
       2,
       takeAlongAxis,
       {{"axis", -1}}},
      /// (x, index, source, axis = -1): `x`, with each element of `source`
      /// added at the place along the axis that `index` names. Both broadcast
      /// along the others, so an index of `[batch, n, 1]` adds whole rows. The
      /// order of the sums is fixed.
      {"scatter_add",
       {"x", "index", "source", "axis"},
       3,
       scatterAdd,
       {{"axis", -1}}},
  };
}

} // namespace ingot::frontend
