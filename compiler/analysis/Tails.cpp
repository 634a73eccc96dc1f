#include "compiler/analysis/Tails.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

Tails::Tails(Block &Graph) {
  for (Operation &Op : Graph) {
    if (Op.getNumResults() != 1 || isa<LoopOp, GradOp>(Op))
      continue;
    Facts Own = derive(&Op);
    if (elementOf(Op.getResult(0)).isInteger(1) && Own.Least != Own.Most)
      std::tie(Own.Least, Own.Most) = std::pair(0, 1);
    llvm::erase_if(Own.Ends,
                   [](Tail Each) { return Each.From >= Each.Along.Size; });
    Known[Op.getResult(0)] = std::move(Own);
  }
}

const Tails::Facts &Tails::factsOf(Value V) const {
  static const Facts None;
  auto Found = Known.find(V);
  return Found == Known.end() ? None : Found->second;
}

ArrayRef<Tail> Tails::find(Value V) const { return factsOf(V).Ends; }

std::optional<Tail> Tails::findAlong(Value V, FlatAxis Along) const {
  if (std::optional<double> Number = getConstant(V))
    return Tail{Along, 0, *Number};
  const Facts &Own = factsOf(V);
  if (Own.Least == Own.Most)
    return Tail{Along, 0, Own.Most};
  const Tail *Found =
      llvm::find_if(Own.Ends, [&](Tail Each) { return Each.Along == Along; });
  return Found == Own.Ends.end() ? std::nullopt : std::optional(*Found);
}

Tails::Facts Tails::deriveView(Operation *Op) const {
  const Facts &Input = factsOf(Op->getOperand(0));
  auto Slice = dyn_cast<SliceOp>(Op);
  // The axis in the result, and how many of its first places are gone.
  auto Follow =
      [&](FlatAxis Along) -> std::optional<std::pair<FlatAxis, int64_t>> {
    if (Slice && Slice.getStride() == 1 &&
        Along == getAxis(Slice.getInput(), Slice.getAxis()))
      return {{getAxis(Slice, Slice.getAxis()), Slice.getStart()}};
    std::optional<Passage> Through = followAxis(Op->getOpOperand(0), Along);
    if (!Through || Through->Reduces)
      return std::nullopt;
    return {{{Through->Results.front(), Along.Size}, 0}};
  };
  Facts Own{Input.Least, Input.Most};
  if (auto Moved = Input.Counts ? Follow(Input.Counts->Along) : std::nullopt)
    Own.Counts = {Moved->first,
                  Input.Counts->Offset + static_cast<double>(Moved->second)};
  for (Tail Each : Input.Ends)
    if (auto Moved = Follow(Each.Along))
      Own.Ends.push_back({Moved->first,
                          std::max<int64_t>(Each.From - Moved->second, 0),
                          Each.Number});
  return Own;
}

static bool isSame(double A, double B) {
  return A == B || (std::isnan(A) && std::isnan(B));
}

Tails::Facts Tails::deriveConcat(ConcatOp Op) const {
  Tail Own{getAxis(Op, Op.getAxis()), shapeOf(Op)[Op.getAxis()], 0};
  for (Value Piece : llvm::reverse(Op.getInputs())) {
    std::optional<Tail> End = findAlong(Piece, getAxis(Piece, Op.getAxis()));
    if (!End ||
        (Own.From != Own.Along.Size && !isSame(End->Number, Own.Number)))
      break;
    Own = {Own.Along, Own.From - End->Along.Size + End->From, End->Number};
    if (End->From != 0)
      break;
  }
  return {.Ends = {Own}};
}

Tails::Facts Tails::deriveReduction(ReduceOp Op) const {
  const Facts &Input = factsOf(Op.getInput());
  if (Op.getKind() != Reduction::Sum)
    return {Input.Least, Input.Most};
  int64_t All = countOf(Op.getInput()) / countOf(Op.getResult()), Terms = All;
  for (Tail Each : Input.Ends)
    if (std::optional<Passage> Through =
            followAxis(Op.getInputMutable(), Each.Along);
        Through && Through->Reduces && Each.Number == 0)
      Terms = std::min(Terms,
                       All / Each.Along.Size * std::max<int64_t>(Each.From, 1));
  return {std::min(Input.Least, 0.0) * static_cast<double>(Terms),
          std::max(Input.Most, 0.0) * static_cast<double>(Terms)};
}

/// Of an elementwise op. Only numbers that no type but a byte or a half rounds
/// or wraps are followed.
Tails::Facts Tails::deriveBounds(Operation *Op) const {
  constexpr double Exact = 1 << 24;
  const Facts &L = factsOf(Op->getOperands().front()),
              &R = factsOf(Op->getOperands().back());
  Facts Own;
  auto Shift = [&](const Facts &Counted, const Facts &By, double Sign) {
    if (Counted.Counts && By.Least == By.Most && By.Most == std::floor(By.Most))
      Own.Counts = {Counted.Counts->Along,
                    Counted.Counts->Offset + Sign * By.Most};
  };
  if (isa<CastOp>(Op)) {
    Own = {std::floor(L.Least), std::ceil(L.Most), L.Counts};
  } else if (isa<AddOp>(Op)) {
    Own = {L.Least + R.Least, L.Most + R.Most};
    Shift(L, R, 1);
    Shift(R, L, 1);
  } else if (isa<SubOp>(Op)) {
    Own = {L.Least - R.Most, L.Most - R.Least};
    Shift(L, R, -1);
  } else if (isa<MaximumOp>(Op)) {
    Own = {std::max(L.Least, R.Least), std::max(L.Most, R.Most)};
  } else if (isa<MinimumOp>(Op)) {
    Own = {std::min(L.Least, R.Least), std::min(L.Most, R.Most)};
  }
  bool IsExact = bytesOf(elementOf(Op->getResult(0))) >= 4 &&
                 Own.Least >= -Exact && Own.Most <= Exact;
  return IsExact ? Own : Facts();
}

static bool holds(Predicate Kind, double L, double R) {
  return std::array{L == R, L != R, L<R, L <= R, L> R,
                    L >= R}[static_cast<size_t>(Kind)];
}

/// Past the greatest length, a position is above every one.
std::optional<Tail> Tails::compareWithCounter(CompareOp Op) const {
  for (bool IsLeft : {true, false}) {
    const std::optional<Counter> &Places =
        factsOf(IsLeft ? Op.getLhs() : Op.getRhs()).Counts;
    double Most = findGreatest(IsLeft ? Op.getRhs() : Op.getLhs());
    if (!Places || !std::isfinite(Most))
      continue;
    bool Beyond = holds(Op.getPredicate(), IsLeft ? 1 : 0, IsLeft ? 0 : 1);
    double Last = Most - Places->Offset;
    double From = Beyond == holds(Op.getPredicate(), 0, 0)
                      ? std::ceil(Last)
                      : std::floor(Last) + 1;
    if (From < static_cast<double>(Places->Along.Size))
      return Tail{Places->Along, static_cast<int64_t>(std::max(From, 0.0)),
                  Beyond ? 1.0 : 0.0};
  }
  return std::nullopt;
}

/// What one operand makes of the result, whatever the other is.
static bool absorbs(Operation *Op, double Number) {
  return (isa<MulOp, AndOp>(Op) && Number == 0) ||
         (isa<OrOp>(Op) && Number == 1) ||
         (isa<AddOp>(Op) && Number == -HUGE_VAL);
}

/// Where that is exact in any type.
static std::optional<double> evaluate(Operation *Op, double L, double R) {
  if (auto Test = dyn_cast<CompareOp>(Op))
    return holds(Test.getPredicate(), L, R) ? 1 : 0;
  if (isa<NotOp>(Op))
    return 1 - L;
  if (isa<AndOp, OrOp>(Op))
    return L;
  if (isa<ExpOp>(Op) && L == -HUGE_VAL)
    return 0;
  if (isa<SubOp>(Op) && L == 1 && (R == 0 || R == 1))
    return L - R;
  return isa<CastOp>(Op) && (L == 0 || L == 1) ? std::optional(L)
                                               : std::nullopt;
}

std::optional<Tail> Tails::deriveTail(Operation *Op, FlatAxis Along) const {
  auto In = llvm::map_to_vector(Op->getOperands(),
                                [&](Value V) { return findAlong(V, Along); });
  for (const std::optional<Tail> &Each : In)
    if (Each && absorbs(Op, Each->Number))
      return Each;
  std::optional<Tail> First = In.front(), Second = In.back();
  if (First && isa<SelectOp>(Op))
    Second = In[First->Number != 0 ? 1 : 2];
  if (!First || !Second)
    return std::nullopt;
  std::optional<double> Number =
      isa<SelectOp>(Op) ? Second->Number
                        : evaluate(Op, First->Number, Second->Number);
  return Number ? std::optional(
                      Tail{Along, std::max(First->From, Second->From), *Number})
                : std::nullopt;
}

Tails::Facts Tails::derive(Operation *Op) const {
  Value Result = Op->getResult(0);
  if (std::optional<double> Number = getConstant(Result))
    return std::isnan(*Number) ? Facts() : Facts{*Number, *Number};
  if (isa<IotaOp>(Op))
    return {0, static_cast<double>(countOf(Result) - 1),
            Counter{{1, countOf(Result)}, 0}};
  if (Op->hasTrait<Rearranges>())
    return deriveView(Op);
  if (auto Concat = dyn_cast<ConcatOp>(Op))
    return deriveConcat(Concat);
  if (auto Reduce = dyn_cast<ReduceOp>(Op))
    return deriveReduction(Reduce);
  if (isa<SoftmaxOp>(Op))
    if (std::optional<Tail> End =
            findAlong(Op->getOperand(0), getAxis(Result, rankOf(Result) - 1));
        End && End->Number == -HUGE_VAL)
      return {.Ends = {{End->Along, End->From, 0}}};
  if (!Op->hasTrait<OpTrait::Elementwise>())
    return {};

  Facts Own = deriveBounds(Op);
  auto Add = [&](std::optional<Tail> New) {
    if (New && llvm::none_of(Own.Ends, [&](Tail Each) {
          return Each.Along == New->Along;
        }))
      Own.Ends.push_back(*New);
  };
  if (auto Test = dyn_cast<CompareOp>(Op))
    Add(compareWithCounter(Test));
  for (Value Operand : Op->getOperands())
    for (Tail Each : find(Operand))
      Add(deriveTail(Op, Each.Along));
  return Own;
}

} // namespace ingot
