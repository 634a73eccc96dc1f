#include "frontend/builtins/Indexing.h"

#include "frontend/builtins/Conversion.h"
#include "frontend/values/Printing.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {
namespace {

using Kind = ast::Subscript::Kind;

struct Progression {
  int64_t Start, Count, Step;
};

/// A tensor of indices, and the axis that it picks along.
struct TensorIndex {
  Argument Indices;
  int64_t Axis;
};

/// A tensor after all subscripts but its tensor indices.
struct Selection {
  Value Table;
  SmallVector<TensorIndex> Lookups;
  /// Where the axes of the indices go in the result.
  int64_t Destination = 0;
};

} // namespace

static int64_t resolveIndex(const Argument &Given, int64_t Size) {
  int64_t Index = Given.asInteger();
  if (Index < -Size || Index >= Size)
    fail(Given.Where, "the index {0} is out of range for a size of {1}", Index,
         Size);
  return Index < 0 ? Index + Size : Index;
}

static Progression resolveSlice(const Subscript &Slice, int64_t Size) {
  int64_t Step = std::clamp(Slice.Step.valueOr(int64_t{1}).asInteger(),
                            -Size - 1, Size + 1);
  if (Step == 0)
    fail(Slice.Step.Where, "a slice's step cannot be 0");
  int64_t Least = Step > 0 ? 0 : -1, Most = Least + Size;
  auto Resolve = [&](const Argument &Bound, int64_t Default) {
    if (Bound.isNone())
      return Default;
    int64_t Index = Bound.asInteger();
    return std::clamp(Index < 0 ? Index + Size : Index, Least, Most);
  };
  int64_t Start = Resolve(Slice.Start, Step > 0 ? Least : Most);
  int64_t Stop = Resolve(Slice.Stop, Step > 0 ? Most : Least);
  return {Start,
          std::max<int64_t>(llvm::divideCeilSigned(Stop - Start, Step), 0),
          Step};
}

static Object indexList(Environment &E, ArrayRef<Object> Items,
                        ArrayRef<Subscript> Subscripts, Span Where) {
  const Subscript &Only = Subscripts.front();
  if (Subscripts.size() > 1 || Only.Is == Kind::Ellipsis)
    fail(Where, "a list takes one index or slice");
  if (Only.Is == Kind::Single)
    return Items[resolveIndex(Only.Start, std::ssize(Items))];
  Progression Taken = resolveSlice(Only, std::ssize(Items));
  std::vector<Object> Result(Taken.Count);
  for (int64_t I : llvm::seq(Taken.Count))
    Result[I] = Items[Taken.Start + I * Taken.Step];
  return E.makeList(std::move(Result), Where);
}

/// Lists are known now, so their items may count from the end.
static Object resolveList(Environment &E, const Argument &Given, int64_t Size) {
  if (!Given.Value.list())
    return resolveIndex(Given, Size);
  std::vector<Object> Items;
  for (const Object &Item : Given.asList())
    Items.push_back(resolveList(E, Given.with(Item), Size));
  return E.makeList(std::move(Items), Given.Where);
}

static Argument convertIndices(Environment &E, const Argument &Given,
                               int64_t Size) {
  if (Given.Value.list())
    return Given.with(
        toTensor(E, Given.with(resolveList(E, Given, Size)),
                 getIndexTypeFor(Size, E.builder().getContext())));
  if (elementOf(Given.Value.tensor()).isInteger(1))
    fail(Given.Where, "booleans cannot index, since the result's shape would "
                      "depend on data; use where(mask, x, 0)");
  return Given.with(toIndices(E, Given));
}

static bool isNewAxis(const Subscript &Item) {
  return Item.Is == Kind::Single && Item.Start.isNone();
}
static bool isPick(const Subscript &Item) {
  return Item.Is == Kind::Single && !Item.Start.isNone();
}

/// How many axes `...` stands for.
static int64_t countSkipped(Value Tensor, ArrayRef<Subscript> Subscripts,
                            Span Where) {
  int64_t Ellipses = llvm::count_if(
      Subscripts, [](const Subscript &S) { return S.Is == Kind::Ellipsis; });
  if (Ellipses > 1)
    fail(Where, "'...' may appear only once");
  int64_t Used =
      std::ssize(Subscripts) - Ellipses - llvm::count_if(Subscripts, isNewAxis);
  if (Used > rankOf(Tensor))
    fail(Where, "too many indices for the shape {0}", printShape(Tensor));
  return rankOf(Tensor) - Used;
}

static Selection select(Environment &E, Value Tensor,
                        ArrayRef<Subscript> Subscripts, Span Where) {
  ArrayRef<int64_t> From = shapeOf(Tensor);
  int64_t Skipped = countSkipped(Tensor, Subscripts, Where), Axis = 0,
          RunsOfPicks = 0;
  Selection Result;
  Shape Sizes;
  for (auto [I, Item] : llvm::enumerate(Subscripts)) {
    // Indices that stand together keep their place; others go first.
    if (isPick(Item) && (I == 0 || !isPick(Subscripts[I - 1])))
      Result.Destination = ++RunsOfPicks == 1 ? std::ssize(Sizes) : 0;
    if (Item.Is == Kind::Ellipsis) {
      llvm::append_range(Sizes, From.slice(Axis, Skipped));
      Axis += Skipped;
      continue;
    }
    if (isNewAxis(Item)) {
      Sizes.push_back(1);
      continue;
    }
    if (Item.Is == Kind::Slice) {
      Progression Taken = resolveSlice(Item, From[Axis]);
      if (Taken.Count == 0)
        fail(Item.Where,
             "this slice takes nothing from a size of {0}, and a tensor cannot "
             "be empty",
             From[Axis]);
      Tensor =
          E.builder().slice(Tensor, Axis, Taken.Start, Taken.Count, Taken.Step);
      Sizes.push_back(Taken.Count);
    } else if (Item.Start.Value.tensor() || Item.Start.Value.list()) {
      Result.Lookups.push_back(
          {convertIndices(E, Item.Start, From[Axis]), std::ssize(Sizes)});
      Sizes.push_back(From[Axis]);
    } else {
      Tensor = E.builder().slice(Tensor, Axis,
                                 resolveIndex(Item.Start, From[Axis]), 1);
    }
    ++Axis;
  }
  llvm::append_range(Sizes, From.drop_front(Axis));
  checkShape(Sizes, Where);
  Result.Table = E.builder().reshape(Tensor, Sizes);
  return Result;
}

/// The row-major place that \p Lookups name together, among \p Rows.
static Value combineIndices(Environment &E, Value Table,
                            ArrayRef<TensorIndex> Lookups, int64_t Rows) {
  nn::Builder &B = E.builder();
  Type Index = getIndexTypeFor(Rows, B.getContext());
  Value Flat;
  for (const TensorIndex &Next : Lookups) {
    int64_t Size = shapeOf(Table)[Next.Axis];
    Value Own = E.requireInRange("index", Next.Indices, Size);
    if (Lookups.size() == 1)
      return Own;
    Own = B.convert(Own, Index);
    Flat = Flat ? B(Flat) * B.integer(Size, Index) + Own : Own;
  }
  return Flat ? Flat : B.integer(0, Index);
}

/// In `x[arange(n), label]` each sample reads only its own row. If \p Lookup is
/// such an index, gives the axis along which it runs, counted from the last.
static std::optional<int64_t> findOwnRows(Value Table,
                                          const TensorIndex &Lookup) {
  Value Indices = Lookup.Indices.Value.tensor(), Source = Indices;
  while (isa<ReshapeOp, CastOp>(Source.getDefiningOp()))
    Source = Source.getDefiningOp()->getOperand(0);
  int64_t Size = shapeOf(Table)[Lookup.Axis];
  const int64_t *Long = llvm::find(shapeOf(Indices), Size);
  if (!Source.getDefiningOp<IotaOp>() || countOf(Indices) != Size ||
      Size == 1 || Long == shapeOf(Indices).end())
    return std::nullopt;
  return shapeOf(Indices).end() - Long;
}

static Value lookUp(Environment &E, Selection Chosen, Span Where) {
  nn::Builder &B = E.builder();
  SmallVector<Argument> Given;
  SmallVector<Value> Indices;
  for (const TensorIndex &Lookup : Chosen.Lookups) {
    Given.push_back(Lookup.Indices);
    Indices.push_back(Lookup.Indices.Value.tensor());
  }
  Shape Picked = checkBroadcast(Given, Indices, Where), Sizes = Picked;
  int64_t IndexRank = std::ssize(Picked);

  // The table's axes: its own rows if any, those that are indexed, the rest.
  Shape Order, TableSizes;
  std::optional<int64_t> Own;
  for (TensorIndex &Each : Chosen.Lookups) {
    Own = findOwnRows(Chosen.Table, Each);
    if (!Own)
      continue;
    Order.push_back(Each.Axis);
    TableSizes.push_back(shapeOf(Chosen.Table)[Each.Axis]);
    Chosen.Lookups.erase(&Each);
    break;
  }
  int64_t Rows = 1;
  for (const TensorIndex &Lookup : Chosen.Lookups) {
    Order.push_back(Lookup.Axis);
    Rows *= shapeOf(Chosen.Table)[Lookup.Axis];
  }
  TableSizes.push_back(Rows);
  for (auto [Axis, Size] : llvm::enumerate(shapeOf(Chosen.Table)))
    if (!llvm::is_contained(Order, static_cast<int64_t>(Axis))) {
      Order.push_back(static_cast<int64_t>(Axis));
      TableSizes.push_back(Size);
      Sizes.push_back(Size);
    }
  checkShape(Sizes, Where);

  Value Table = B.reshape(B.transpose(Chosen.Table, Order), TableSizes);
  Value Flat = combineIndices(E, Chosen.Table, Chosen.Lookups, Rows), Result;
  if (Own) {
    int64_t Axis = IndexRank - *Own;
    Flat = moveAxis(B, B.broadcast(Flat, Picked), Axis, 0);
    Result = moveAxis(B, B.make<PickOp>(Table, Flat), 0, Axis);
  } else {
    Result = B.make<GatherOp>(Table, Flat);
  }
  Shape Final = llvm::to_vector<4>(llvm::seq(rankOf(Result)));
  std::rotate(Final.begin(), Final.begin() + IndexRank,
              Final.begin() + IndexRank + Chosen.Destination);
  return B.transpose(Result, Final);
}

Object applyIndex(Environment &E, const Argument &Base,
                  ArrayRef<Subscript> Subscripts, Span Where) {
  if (Base.Value.list())
    return indexList(E, Base.asList(), Subscripts, Where);
  if (const Subscript &Only = Subscripts.front();
      Base.Value.record() && Subscripts.size() == 1 && Only.Is == Kind::Single)
    return Base.getField(Only.Start.asString(), Only.Where);
  if (!Base.Value.tensor())
    Base.failExpected("a tensor or a list");
  Selection Chosen = select(E, Base.Value.tensor(), Subscripts, Where);
  return Chosen.Lookups.empty() ? Chosen.Table : lookUp(E, Chosen, Where);
}

} // namespace ingot::frontend
