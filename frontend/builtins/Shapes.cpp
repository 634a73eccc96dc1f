/// \file
/// Functions that rearrange elements.

#include "frontend/builtins/Builtin.h"
#include "frontend/builtins/Conversion.h"
#include "frontend/builtins/Indexing.h"
#include "frontend/syntax/Limits.h"
#include "frontend/values/Printing.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {

static Object reshape(BuiltinCall &C) {
  Value Input = toTensor(C.E, C[0]);
  const Shape Written = C[1].asIntegers();
  if (llvm::count(Written, -1) > 1)
    fail(C[1].Where, "only one size can be -1");
  Shape Sizes = Written;
  llvm::replace(Sizes, int64_t{-1}, int64_t{1});
  checkShape(Sizes, C[1].Where);
  if (const auto *Free = llvm::find(Written, -1); Free != Written.end())
    Sizes[Free - Written.begin()] = countOf(Input) / countOf(Sizes);
  if (countOf(Sizes) != countOf(Input))
    fail(C.Where, "cannot reshape {0}, which has {1} elements, to {2}",
         printShape(Input), countOf(Input), printShape(Written));
  return C.B.reshape(Input, Sizes);
}

static Object flatten(BuiltinCall &C) {
  Value Input = requireAxis(toTensor(C.E, C[0]), C[0]);
  return C.B.reshape(
      Input, {shapeOf(Input).front(), countOf(shapeOf(Input).drop_front())});
}

static Object broadcastTo(BuiltinCall &C) {
  Value Input = toTensor(C.E, C[0]);
  Shape Sizes = C[1].asShape();
  if (!broadcastsTo(shapeOf(Input), Sizes))
    fail(C.Where, "the shape {0} does not broadcast to {1}", printShape(Input),
         printShape(Sizes));
  return C.B.broadcast(Input, Sizes);
}

static Object transpose(BuiltinCall &C) {
  Value Input = toTensor(C.E, C[0]);
  if (C[1].isNone()) {
    if (rankOf(Input) < 2)
      C[0].failExpected("a tensor with at least two axes");
    return C.B.transpose(Input);
  }
  Shape Axes = C[1].asIntegers();
  for (int64_t &Axis : Axes)
    Axis = C[1].with(Axis).asAxis(shapeOf(Input));
  if (!std::ranges::is_permutation(Axes,
                                   llvm::to_vector(llvm::seq(rankOf(Input)))))
    C[1].failExpected("a list of each axis of " + printShape(Input));
  return C.B.transpose(Input, Axes);
}

static SmallVector<Value> getPieces(BuiltinCall &C) {
  if (!C[0].Value.list() || C[0].asList().empty())
    C[0].failExpected("a list of one or more tensors");
  return promote(C.E,
                 llvm::map_to_vector(C[0].asList(),
                                     [&](const Object &Item) {
                                       return Argument(Item, C[0].Where);
                                     }),
                 AtLeast::Boolean);
}

static Object concat(BuiltinCall &C) {
  SmallVector<Value> Pieces = getPieces(C);
  Shape Sizes(shapeOf(Pieces.front()));
  int64_t Axis = C[1].asAxis(Sizes), Total = 0;
  for (Value Piece : Pieces) {
    if (rankOf(Piece) == std::ssize(Sizes))
      Sizes[Axis] = shapeOf(Piece)[Axis];
    if (shapeOf(Piece) != ArrayRef(Sizes))
      fail(C.Where,
           "cannot join {0} and {1} along axis {2}: the other sizes must agree",
           printShape(Pieces.front()), printShape(Piece), Axis);
    Total += Sizes[Axis];
  }
  Sizes[Axis] = Total;
  checkShape(Sizes, C.Where);
  return C.B.concat(Pieces, Axis);
}

static Object stack(BuiltinCall &C) {
  SmallVector<Value> Pieces = getPieces(C);
  Value First = Pieces.front();
  Shape Sizes(shapeOf(First));
  Sizes.push_back(std::ssize(Pieces));
  checkShape(Sizes, C.Where);
  int64_t Axis = C[1].asIntegerIn(-std::ssize(Sizes), rankOf(First));
  if (Axis < 0)
    Axis += std::ssize(Sizes);
  for (Value &Piece : Pieces) {
    if (shapeOf(Piece) != shapeOf(First))
      fail(C.Where, "cannot stack {0} and {1}: the shapes must agree",
           printShape(First), printShape(Piece));
    C.E.spend(1, C.Where);
    Piece = C.B.unsqueeze(Piece, Axis);
  }
  return C.B.concat(Pieces, Axis);
}

/// Where each piece of an axis of \p Size ends.
static Shape getCuts(const Argument &Given, int64_t Size) {
  Shape Cuts;
  if (Given.Value.list()) {
    for (int64_t Cut : Given.asIntegers())
      Cuts.push_back(Cut < 0 ? Cut + Size : Cut);
    Cuts.push_back(Size);
    if (Cuts.front() <= 0 ||
        std::ranges::adjacent_find(Cuts, std::greater_equal()) != Cuts.end())
      Given.failExpected("rising places within a size of " + Twine(Size));
    return Cuts;
  }
  int64_t Count = Given.asIntegerIn(1, limits::ListItems);
  if (Size % Count != 0)
    fail(Given.Where, "cannot split a size of {0} into {1} equal pieces", Size,
         Count);
  for (int64_t I = 1; I <= Count; ++I)
    Cuts.push_back(Size / Count * I);
  return Cuts;
}

static Object split(BuiltinCall &C) {
  Value Input = toTensor(C.E, C[0]);
  int64_t Axis = C[2].asAxis(shapeOf(Input)), Start = 0;
  std::vector<Object> Pieces;
  for (int64_t Cut : getCuts(C[1], shapeOf(Input)[Axis])) {
    C.E.spend(1, C.Where);
    Pieces.emplace_back(C.B.slice(Input, Axis, Start, Cut - Start));
    Start = Cut;
  }
  return C.E.makeList(std::move(Pieces), C.Where);
}

/// What to add before and after each axis, in turn.
static Shape getMargins(const Argument &Given, int64_t Rank) {
  auto GetPair = [&](const Argument &Pair) {
    Shape Both = Pair.asIntegers();
    if (Both.empty() || Both.size() > 2)
      Given.failExpected(
          "a number, a pair [before, after], or a pair for each axis");
    for (int64_t Margin : Both)
      Pair.with(Margin).asIntegerIn(0, limits::Elements);
    return Shape{Both.front(), Both.back()};
  };
  bool IsNested = Given.Value.list() && Given.Value.list()->Depth > 1;
  ArrayRef<Object> Pairs = IsNested ? Given.asList() : ArrayRef(Given.Value);
  if (Pairs.size() != 1 && std::ssize(Pairs) != Rank)
    Given.failExpected("one pair for each of " +
                       countNoun(Rank, "axis", "axes"));
  Shape Margins;
  for (int64_t Axis : llvm::seq(Rank))
    llvm::append_range(
        Margins, GetPair(Given.with(Pairs[Pairs.size() == 1 ? 0 : Axis])));
  return Margins;
}

static Object pad(BuiltinCall &C) {
  Value Result = toTensor(C.E, C[0]);
  Shape Margins = getMargins(C[1], rankOf(Result)), Sizes(shapeOf(Result));
  if (C[2].asString() != "constant")
    failUnavailable(C[2].Where, "padding other than \"constant\"");
  const Argument &Fill = C[3];
  if (!Fill.Value.isNumber())
    Fill.failExpected("a number known at compile time");
  for (int64_t Axis : llvm::seq(rankOf(Result))) {
    int64_t Before = Margins[2 * Axis], After = Margins[2 * Axis + 1];
    Sizes[Axis] += Before + After;
    checkShape(Sizes, C.Where);
    Result = C.B.pad(Result, Axis, Before, After, Fill.Value.real());
  }
  return Result;
}

static Object gather(BuiltinCall &C) {
  if (C[1].isNone())
    C[1].failExpected("integers");
  return applyIndex(
      C.E, C[0],
      Subscript{ast::Subscript::Kind::Single, C[1].Where, C[1], {}, {}},
      C.Where);
}

std::vector<Builtin> getShapeBuiltins() {
  return {
      /// (x, shape): One size may be -1.
      {"reshape", {"x", "shape"}, 2, reshape},
      /// (x): Keeps the first axis and joins the rest.
      {"flatten", {"x"}, 1, flatten},
      /// (x, shape): Repeats along new axes and those of size 1.
      {"broadcast_to", {"x", "shape"}, 2, broadcastTo},
      /// (x, axes = none): With no axes, swaps the last two.
      {"transpose", {"x", "axes"}, 1, transpose},
      /// (arrays, axis = -1): Joins along an axis that they have.
      {"concat", {"arrays", "axis"}, 1, concat, {{"axis", -1}}},
      /// (arrays, axis = 0): Joins along a new axis.
      {"stack", {"arrays", "axis"}, 1, stack, {{"axis", 0}}},
      /// (x, n, axis = -1): `n` equal pieces, or cuts at a list of places.
      {"split", {"x", "n", "axis"}, 2, split, {{"axis", -1}}},
      /// (x, pad_width, mode = "constant", constant_values = 0): `pad_width` is
      /// a number, `[before, after]`, or such a pair for each axis. There is no
      /// other mode.
      {"pad",
       {"x", "pad_width", "mode", "constant_values"},
       2,
       pad,
       {{"mode", Text{std::make_shared<std::string>("constant")}},
        {"constant_values", 0}}},
      /// (table, indices): `table[indices]`.
      {"gather", {"table", "indices"}, 2, gather},
  };
}

} // namespace ingot::frontend
