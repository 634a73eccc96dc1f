#include "compiler/training/step/Formula.h"

#include <cmath>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {

/// The host keeps these for every sample of the validation set.
static constexpr int64_t MostKept = 4096;

bool isRanked(Value V) {
  return llvm::any_of(findBackwardSlice(V), llvm::IsaPred<RankOp>);
}

namespace {

/// Thrown at the first op that the host cannot compute.
struct Stuck {
  Operation *Op;
};

/// A value becomes one row of numbers or, with a stride, a row for each sample:
/// its elements as a batch of one would have them.
class Writer {
public:
  /// With no \p Parts, no value has a batch axis.
  Writer(Partition *Parts, function_ref<bool(Value)> IsOnHost)
      : Parts(Parts), Rows(Parts ? Parts->rows().rows() : 1),
        IsOnHost(IsOnHost) {}

  Formula run(Value Sum, Value Count);

private:
  int32_t add(Formula::Node New) {
    Nodes.push_back(std::move(New));
    return static_cast<int32_t>(Nodes.size() - 1);
  }
  int32_t addNumber(double Fixed, double PerSample, int64_t Width) {
    return add({"numbers", {}, {Fixed, PerSample, static_cast<double>(Width)}});
  }
  int32_t addView(int32_t Of, int64_t Offset, ArrayRef<int64_t> Sizes,
                  ArrayRef<int64_t> Strides);
  int64_t strideOf(Value V) const {
    return Parts ? Parts->rows().get(V).Stride : 0;
  }
  Shape getRow(Value V, int64_t Stride) const {
    return resize(V, {Stride, Rows}, 1);
  }

  int32_t get(Value V, int64_t Stride);
  int32_t take(Value V, int64_t Stride);
  int32_t write(OpResult V, int64_t Stride);
  int32_t writeElementwise(Operation *Op, SmallVector<int32_t, 2> Operands,
                           int64_t Width);
  int32_t writeFold(ReduceOp Op, int32_t Input, const Shape &Sizes);
  /// \p Count, the constant by which a sum over samples is divided.
  int32_t getCount(Value Count, Value Sum);

  Partition *Parts;
  int64_t Rows;
  function_ref<bool(Value)> IsOnHost;
  std::vector<Formula::Node> Nodes;
  DenseMap<std::pair<Value, int64_t>, int32_t> Known;
};

} // namespace

int32_t Writer::addView(int32_t Of, int64_t Offset, ArrayRef<int64_t> Sizes,
                        ArrayRef<int64_t> Strides) {
  Formula::Node View{"view", {Of}, {static_cast<double>(Offset)}};
  for (auto [Size, Stride] : llvm::zip_equal(Sizes, Strides))
    View.Numbers.append(
        {static_cast<double>(Size), static_cast<double>(Stride)});
  return add(View);
}

int32_t Writer::take(Value V, int64_t Stride) {
  if (Stride == 0 ? strideOf(V) != 0 : countOf(V) / Rows > MostKept)
    throw Stuck{V.getDefiningOp()};
  // What is the same in every batch is its own maximum.
  return add(
      {.Kind = Stride == 0 ? "max" : "each", .Taken = V, .Stride = Stride});
}

int32_t Writer::writeElementwise(Operation *Op,
                                 SmallVector<int32_t, 2> Operands,
                                 int64_t Width) {
  Type Element = elementOf(Op->getResult(0));
  if (auto Test = dyn_cast<CompareOp>(Op))
    return add({stringifyPredicate(Test.getPredicate()).str(), Operands});
  if (isa<CastOp>(Op) && Element.isInteger(1))
    return add({"ne", {Operands.front(), addNumber(0, 0, Width)}});
  if (isa<CastOp>(Op) && Element.isInteger())
    return add({"trunc", Operands});
  if (isa<CastOp>(Op) || Op->hasTrait<Rearranges>())
    return Operands.front();
  return add({Op->getName().stripDialect().str(), Operands});
}

int32_t Writer::writeFold(ReduceOp Op, int32_t Input, const Shape &Sizes) {
  Shape Order = llvm::to_vector<4>(llvm::seq<int64_t>(std::ssize(Sizes)));
  llvm::erase_if(Order, [&](int64_t Axis) {
    return llvm::is_contained(Op.getAxes(), Axis);
  });
  llvm::append_range(Order, Op.getAxes());
  Shape Strides = stridesOf(Sizes), Turned, Steps;
  for (int64_t Axis : Order) {
    Turned.push_back(Sizes[Axis]);
    Steps.push_back(Strides[Axis]);
  }
  return add({("fold " + stringifyReduction(Op.getKind())).str(),
              {addView(Input, 0, Turned, Steps)},
              {static_cast<double>(
                  countOf(ArrayRef(Turned).take_back(Op.getAxes().size())))}});
}

int32_t Writer::getCount(Value Count, Value Sum) {
  Operation *Total = skipCopies(Sum).getDefiningOp();
  std::optional<double> Number = getConstant(Count);
  if (!Parts || !isa<ReduceOp>(Total) || !Parts->findReduction(Total))
    return get(Count, 0);
  int64_t Terms = countOf(Total->getOperand(0)) / countOf(Total->getResult(0));
  if (Number != static_cast<double>(Terms))
    return get(Count, 0);
  return addNumber(0, *Number / static_cast<double>(Rows), countOf(Count));
}

int32_t Writer::write(OpResult V, int64_t Stride) {
  Operation *Op = V.getOwner();
  Shape Sizes = getRow(V, Stride);
  if (std::optional<double> Number = getConstant(V))
    return addNumber(*Number, 0, countOf(Sizes));
  if (!IsOnHost(V) && !isa<BroadcastOp>(Op))
    return take(V, Stride);
  if (isa<RankOp>(Op) && Stride == strideOf(V))
    return add({"rank", {get(Op->getOperand(0), Stride)}});

  if (std::optional<Passage> Over =
          Parts ? Parts->findReduction(Op) : std::nullopt;
      Over && Stride == 0) {
    StringRef Kind = stringifyReduction(Over->Reduces.value_or(Reduction::Sum));
    if (llvm::none_of(Op->getOperands(), IsOnHost))
      return add({.Kind = Kind.str(), .Taken = V, .IsTotal = true});
    auto Reduce = dyn_cast<ReduceOp>(Op);
    if (!Reduce)
      throw Stuck{Op};
    int64_t Apart = Over->Operands.front();
    return add({("total " + Kind).str(),
                {writeFold(Reduce, get(Reduce.getInput(), Apart),
                           getRow(Reduce.getInput(), Apart))}});
  }
  std::optional<Passage> Through =
      Stride == 0 ? Passage{Rows, Shape(Op->getNumOperands()), {0}}
                  : followAxis(V, {Stride, Rows});
  if (!Through || (strideOf(V) != Stride && strideOf(V) != 0) ||
      !(keepsPlaces(Op) ||
        isa<BroadcastOp, TransposeOp, SliceOp, ConcatOp, ReduceOp>(Op)))
    throw Stuck{Op};
  SmallVector<int32_t, 2> Operands;
  for (auto [Operand, Apart] :
       llvm::zip(Op->getOperands(), Through->Operands)) {
    if (strideOf(Operand) != 0 && strideOf(Operand) != Apart)
      throw Stuck{Op};
    Operands.push_back(isa<DivOp>(Op) && Stride == 0 && !Operands.empty()
                           ? getCount(Operand, Op->getOperand(0))
                           : get(Operand, Apart));
  }
  if (keepsPlaces(Op))
    return writeElementwise(Op, Operands, countOf(Sizes));
  if (auto Concat = dyn_cast<ConcatOp>(Op))
    return add({"join",
                Operands,
                {static_cast<double>(
                    countOf(ArrayRef(Sizes).take_front(Concat.getAxis())))}});
  Shape From = getRow(Op->getOperand(0), Through->Operands.front());
  if (auto Reduce = dyn_cast<ReduceOp>(Op))
    return writeFold(Reduce, Operands.front(), From);

  Shape Strides = stridesOf(From);
  int64_t Offset = 0;
  if (auto Flip = dyn_cast<TransposeOp>(Op)) {
    Strides = llvm::map_to_vector<4>(
        Flip.getPermutation(), [&](int64_t Axis) { return Strides[Axis]; });
  } else if (auto Slice = dyn_cast<SliceOp>(Op)) {
    int64_t Axis = Slice.getAxis();
    Offset = Slice.getStart() * Sizes[Axis] / Slice.getSize() * Strides[Axis];
    Strides[Axis] *= Slice.getStride();
  } else {
    for (auto [Size, Step] : llvm::zip(From, Strides))
      Step = Size == 1 ? 0 : Step;
  }
  return addView(Operands.front(), Offset, Sizes, Strides);
}

int32_t Writer::get(Value V, int64_t Stride) {
  if (auto Found = Known.find({V, Stride}); Found != Known.end())
    return Found->second;
  int32_t Number = write(cast<OpResult>(V), Stride);
  return Known[{V, Stride}] = Number;
}

Formula Writer::run(Value Sum, Value Count) {
  try {
    add({"div", {get(Sum, 0), getCount(Count, Sum)}});
    return {std::move(Nodes)};
  } catch (const Stuck &At) {
    return {{}, At.Op};
  }
}

Formula formulateForSet(Partition &Parts, Value Sum, Value Count) {
  auto Mixes = [&](Value V) { return Parts.rows().get(V).Mixer != nullptr; };
  return Writer(&Parts, Mixes).run(Sum, Count);
}

Formula formulateForBatch(Value Sum, Value Count) {
  DenseSet<Value> Ranked;
  auto IsRanked = [&](Value V) { return Ranked.contains(V); };
  for (Operation *Op : inBlockOrder(findBackwardSlice({Sum, Count})))
    if (isa<RankOp>(Op) || llvm::any_of(Op->getOperands(), IsRanked))
      Ranked.insert_range(Op->getResults());
  return Writer(nullptr, IsRanked).run(Sum, Count);
}

/// Each sample's elements in a row of their own.
static Value asRows(nn::Builder &B, Value V, FlatAxis Along) {
  return B.reshape(putRowsFirst(B, V, Along),
                   {Along.Size, countOf(V) / Along.Size});
}

SmallVector<Value> Formula::takeFromPart(nn::Builder &B,
                                         Partition &Parts) const {
  SmallVector<Value> Values;
  for (const Node &Each : Nodes)
    if (Each.Stride != 0)
      Values.push_back(asRows(B, Parts.local(Each.Taken, Each.Stride),
                              {Each.Stride, Parts.part().Rows}));
    else if (Each.Taken)
      Values.push_back(Each.IsTotal
                           ? Parts.reduceOwn(Each.Taken.getDefiningOp())
                           : Each.Taken);
  return Values;
}

SmallVector<Value> Formula::takeFromBatch(nn::Builder &B,
                                          Partition &Parts) const {
  SmallVector<Value> Values;
  for (const Node &Each : Nodes)
    if (Each.Stride != 0)
      Values.push_back(
          asRows(B, Parts.whole(Each.Taken),
                 {Each.Stride, Parts.rows().rows() * Parts.part().Unit}));
    else if (Each.Taken)
      Values.push_back(Parts.whole(Each.Taken));
  return Values;
}

/// The constants and counters behind what the device reports. They are the same
/// at any size of batch, unless the model uses that as a number.
static SmallVector<std::pair<Operation *, double>>
listNumbers(const Formula &Own) {
  SmallVector<Value> Taken;
  for (const Formula::Node &Each : Own.Nodes)
    if (Each.Taken)
      Taken.push_back(Each.Taken);
  SmallVector<std::pair<Operation *, double>> Numbers;
  for (Operation *Op : findBackwardSlice(Taken))
    if (isa<ConstantOp, IotaOp>(Op))
      Numbers.emplace_back(
          Op,
          getConstant(Op->getResult(0)).value_or(countOf(Op->getResult(0))));
  return Numbers;
}

Operation *generalize(Formula &Own, const Formula &Twice, const Formula &Thrice,
                      int64_t Rows) {
  auto Last = llvm::find_if(llvm::reverse(Own.Nodes),
                            [](const auto &Each) { return Each.Taken; });
  Operation *Any = Last->Taken.getDefiningOp();
  if (Twice.Nodes.size() != Own.Nodes.size() ||
      Thrice.Nodes.size() != Own.Nodes.size())
    return Any;
  for (auto [One, Other] : llvm::zip(listNumbers(Own), listNumbers(Twice)))
    if (One.second != Other.second && !std::isnan(One.second))
      return One.first;

  auto Size = static_cast<double>(Rows);
  for (auto [One, Two, Three] :
       llvm::zip(Own.Nodes, Twice.Nodes, Thrice.Nodes)) {
    if (One.Kind != Two.Kind || One.Operands != Two.Operands ||
        (One.Kind != "numbers" && One.Numbers != Two.Numbers))
      return Any;
    if (One.Kind != "numbers" || Two.Kind != Three.Kind)
      continue;
    auto At = [&](const Formula::Node &Each, double Times) {
      return Each.Numbers[0] + Each.Numbers[1] * Times * Size;
    };
    double First = At(One, 1), Rise = At(Two, 2) - First;
    if (!std::isfinite(First))
      continue;
    // Its numbers were rounded to f32.
    if (std::abs(At(Three, 3) - First - 2 * Rise) >
            1e-6 * std::abs(At(Three, 3)) ||
        One.Numbers[2] != Two.Numbers[2])
      return Any;
    One.Numbers[0] = First - Rise;
    One.Numbers[1] = Rise / Size;
  }
  return nullptr;
}

} // namespace ingot::step
