#include "compiler/analysis/Reach.h"

#include "compiler/analysis/Views.h"
#include "dialects/nn/Axes.h"
#include "dialects/nn/Loops.h"

#include <cmath>

using namespace mlir;
using namespace ingot::nn;

namespace ingot {

using Piece = Reach::Piece;
using Test = Reach::Test;
using Clause = Reach::Clause;
using Extent = Reach::Extent;

static constexpr size_t MostClauses = 8, MostTests = 4;

/// The role whose prefix \p Read has, through any loops.
static std::optional<Role> findRole(ReadOp Read) {
  while (Read && findVariable(Read))
    Read = skipCopies(getOperandFor(Read).get()).getDefiningOp<ReadOp>();
  return Read ? getPrefixedRole(Read) : std::nullopt;
}

/// The part of \p Whole whose strides lie from \p Least up to \p End.
static std::optional<Piece> cut(Piece Whole, int64_t Least, int64_t End) {
  int64_t Low = std::max(Whole.Stride, Least),
          High = std::min(Whole.Stride * Whole.Size, End);
  if (High <= Low || High % Low != 0 || Low % Whole.Stride != 0 ||
      Low % Least != 0 || End % High != 0 ||
      Whole.Stride * Whole.Size % High != 0)
    return std::nullopt;
  return Piece{Whole.MaskStride * (Low / Whole.Stride), High / Low, Low,
               Whole.Turns};
}

static int64_t countPlaces(const Test &Each) {
  int64_t Count = 1;
  for (const Piece &Part : Each.Pieces)
    Count *= Part.Size;
  return Count;
}

/// Puts what \p Move makes of each piece in its place.
static Extent movePieces(Extent Within,
                         function_ref<SmallVector<Piece, 2>(Piece)> Move) {
  for (Clause &Tests : Within)
    for (Test Each : std::exchange(Tests, {})) {
      int64_t Before = countPlaces(Each);
      for (Piece Part : std::exchange(Each.Pieces, {}))
        llvm::append_range(Each.Pieces, Move(Part));
      if (Each.IsGiven || countPlaces(Each) == Before)
        Tests.push_back(Each);
    }
  return Within;
}

/// The pieces on which two tests of one mask agree.
static SmallVector<Piece, 2> intersect(const Test &One, const Test &Other) {
  SmallVector<Piece, 2> Shared;
  for (Piece L : One.Pieces)
    for (Piece R : Other.Pieces)
      if (L.Turns == R.Turns && __int128_t{L.Stride} * R.MaskStride ==
                                    __int128_t{R.Stride} * L.MaskStride)
        if (std::optional<Piece> Both = cut(L, R.Stride, R.Stride * R.Size))
          Shared.push_back(*Both);
  return Shared;
}

/// Widens \p Within by \p More, and gives whether that changed it. Clauses that
/// test the same mask become one, of what they have in common.
static bool merge(Extent &Within, const Extent &More) {
  bool Changed = false;
  for (const Clause &New : More) {
    auto FindFellow = [&](const Test &Own) {
      return llvm::find_if(New,
                           [&](const Test &T) { return T.Mask == Own.Mask; });
    };
    auto *Old = llvm::find_if(Within, [&](const Clause &Own) {
      return Own.empty() || New.empty() ||
             llvm::any_of(Own, [&](const Test &T) {
               return FindFellow(T) != New.end();
             });
    });
    if (Old == Within.end()) {
      Within.push_back(Within.size() < MostClauses ? New : Clause());
      Changed = true;
    } else {
      for (Test Own : std::exchange(*Old, {})) {
        const Test *Fellow = FindFellow(Own);
        int64_t Before = countPlaces(Own);
        bool Stays = Fellow != New.end() && Fellow->Holds == Own.Holds;
        if (Stays)
          Own.Pieces = intersect(Own, *Fellow);
        bool IsSame = Stays && countPlaces(Own) == Before;
        if (IsSame || (Stays && Own.IsGiven))
          Old->push_back(Own);
        Changed |= !IsSame;
      }
    }
    if (llvm::any_of(Within, std::mem_fn(&Clause::empty)))
      Within = {Clause()};
  }
  return Changed;
}

/// For a value of a turn of \p Loop, as it lies in the tensor of all turns.
static Extent leaveTurn(Extent Within, LoopOp Loop, int64_t Count) {
  return movePieces(
      std::move(Within), [&](Piece Part) -> SmallVector<Piece, 2> {
        if (Part.Turns == Loop)
          Part = {Part.MaskStride, Part.Size, Part.Stride * Count};
        return {Part};
      });
}

/// The reverse.
static Extent enterTurn(Extent Within, LoopOp Loop, int64_t Count) {
  return movePieces(std::move(Within),
                    [&](Piece Part) -> SmallVector<Piece, 2> {
                      if (Part.Turns)
                        return {Part};
                      SmallVector<Piece, 2> Parts;
                      if (std::optional<Piece> Own = cut(Part, 1, Count))
                        Parts.push_back(*Own);
                      if (std::optional<Piece> Turn =
                              cut(Part, Count, Count * Loop.getTimes()))
                        Parts.push_back({Turn->MaskStride, Turn->Size,
                                         Turn->Stride / Count, Loop});
                      return Parts;
                    });
}

/// For a value that other turns see too.
static Extent crossTurns(Extent Within, LoopOp Loop) {
  return movePieces(std::move(Within), [&](Piece Part) {
    return SmallVector<Piece, 2>(Part.Turns == Loop ? 0 : 1, Part);
  });
}

/// A mask within a loop is known by its copy for all turns, if there is one.
static std::optional<Test> leaveLoops(Test Each, Block &Whole) {
  while (Each.Mask.getParentBlock() != &Whole) {
    auto Write = llvm::find_if(Each.Mask.getUsers(), [](Operation *User) {
      std::optional<Variable> Named = findVariable(User);
      return Named && Named->Is == Variable::Stacked;
    });
    if (Write == Each.Mask.user_end())
      return std::nullopt;
    auto Loop = cast<LoopOp>(Write->getParentOp());
    Each.Pieces.push_back({countOf(Each.Mask), Loop.getTimes(), 1, Loop});
    Each.Mask = getResultFor(cast<WriteOp>(*Write));
  }
  return Each;
}

std::optional<Test> Reach::makeTest(SelectOp Choice, bool Holds) const {
  Value Mask = Choice.getCondition();
  View Seen = View::of(Mask);
  Test Narrow{Seen.Base, Holds, false, {}};
  for (auto [Size, From, To] :
       llvm::zip(Seen.Sizes, Seen.Strides, stridesOf(Mask)))
    if (From > 0 && Size > 1)
      Narrow.Pieces.push_back({From, Size, To});
  std::optional<Test> New;
  if (Seen.Offset == 0 && countPlaces(Narrow) == countOf(Seen.Base))
    New = leaveLoops(Narrow, Whole);
  if (!New)
    New = leaveLoops({Mask, Holds, false, {{1, countOf(Mask), 1}}}, Whole);
  if (!New)
    return std::nullopt;
  llvm::erase_if(New->Pieces, [](Piece Part) { return Part.Size == 1; });
  New->IsGiven = Given.contains(New->Mask);
  return New;
}

Extent Reach::find(OpOperand &Use) const {
  Operation *Op = Use.getOwner();
  unsigned Number = Use.getOperandNumber();
  if (isa<LoopOp>(Op))
    return OfLoops.lookup(&Use);
  // Its inputs matter as far as its output needs them.
  if (auto Custom = dyn_cast<CustomGradientOp>(Op))
    return find(Number == 0 ? Custom.getResult() : Use.get());
  Extent Within;
  for (OpResult Result : Op->getResults()) {
    Extent Own = find(Result);
    if (Own.empty())
      continue;
    if (!keepsPlaces(Op) && !isa<Factored>(Op))
      return {Clause()};
    merge(Within, keepsPlaces(Op) ? Own : movePieces(Own, [&](Piece Part) {
            SmallVector<Piece, 2> Parts(Part.Turns ? 1 : 0, Part);
            for (auto [Size, Stride] :
                 llvm::zip(shapeOf(Result), stridesOf(Result))) {
              std::optional<Piece> Along =
                  Part.Turns ? std::nullopt : cut(Part, Stride, Stride * Size);
              std::optional<Passage> Through =
                  Along ? followAxis(Result, {Along->Stride, Along->Size})
                        : std::nullopt;
              if (Through && Through->Operands[Number] != 0)
                Parts.push_back({Along->MaskStride, Along->Size,
                                 Through->Operands[Number]});
            }
            return Parts;
          }));
  }
  if (auto Choice = dyn_cast<SelectOp>(Op); Choice && Number > 0)
    if (std::optional<Test> New = makeTest(Choice, Number == 1))
      for (Clause &Tests : Within)
        if (Tests.size() < MostTests &&
            !llvm::is_contained(
                llvm::map_range(Tests, std::mem_fn(&Test::Mask)), New->Mask))
          Tests.push_back(*New);
  return Within;
}

void Reach::visit(LoopOp Loop) {
  SmallVector<WriteOp> Writes = getWrites(Loop);
  size_t Carried = Loop.getCarried().size();
  for (auto [Number, Write, Result] :
       llvm::enumerate(Writes, Loop.getResults()))
    merge(Known[Write.getValue()],
          Number < Carried
              ? find(Result)
              : enterTurn(find(Result), Loop, countOf(Write.getValue())));
  for (bool Grew = true; std::exchange(Grew, false);) {
    visit(*Loop.getBody());
    for (auto Read : Loop.getOps<ReadOp>()) {
      OpOperand &Outside = getOperandFor(Read);
      unsigned Number = Outside.getOperandNumber();
      Extent Own = findVariable(Read).value_or(Variable()).isPerTurn()
                       ? leaveTurn(find(Read), Loop, countOf(Read))
                       : crossTurns(find(Read), Loop);
      merge(OfLoops[&Outside], Own);
      if (Number < Carried)
        Grew |= merge(Known[Writes[Number].getValue()], Own);
    }
  }
}

void Reach::visit(Block &Graph) {
  for (Operation &Op : llvm::reverse(Graph)) {
    if (auto Loop = dyn_cast<LoopOp>(Op))
      visit(Loop);
    for (OpOperand &Use : Op.getOpOperands())
      if (Extent Own = find(Use); !Own.empty())
        merge(Known[Use.get()], Own);
  }
}

/// Adds the values of \p Graph that depend only on inputs and options.
static void findGiven(Block &Graph, DenseSet<Value> &Given) {
  auto IsGiven = [&](Value V) { return Given.contains(V); };
  auto ReadsGiven = [&](ReadOp Read) {
    if (std::optional<Variable> Named = findVariable(Read))
      return !Named->isWritten() && IsGiven(getOperandFor(Read).get());
    std::optional<Role> Kind = findRole(Read);
    return Kind == Role::Input || Kind == Role::Option || Kind == Role::Control;
  };
  for (Operation &Op : Graph) {
    if (auto Loop = dyn_cast<LoopOp>(Op)) {
      findGiven(*Loop.getBody(), Given);
      for (WriteOp Write : getWrites(Loop))
        if (IsGiven(Write.getValue()))
          Given.insert(getResultFor(Write));
    }
    if (auto Read = dyn_cast<ReadOp>(Op);
        Read ? ReadsGiven(Read)
             : !isa<RandomOp>(Op) && llvm::all_of(Op.getOperands(), IsGiven))
      Given.insert_range(Op.getResults());
  }
}

Reach::Reach(Block &Graph, ValueRange Roots) : Whole(Graph) {
  findGiven(Graph, Given);
  for (Value Root : Roots)
    Known[Root] = {Clause()};
  visit(Graph);
}

Extent Reach::findInTurns(Value V) const {
  auto Loop = V.getDefiningOp<LoopOp>();
  if (!Loop)
    return find(V);
  Value Each = getWrites(Loop)[cast<OpResult>(V).getResultNumber()].getValue();
  return leaveTurn(findInTurns(Each), Loop, countOf(Each));
}

bool Reach::isPartial(const Extent &Within) {
  return !Within.empty() && llvm::all_of(Within, [](const Clause &Tests) {
    return llvm::any_of(Tests, [](const Test &Each) {
      return !Each.Pieces.empty() || countOf(Each.Mask) == 1;
    });
  });
}

/// \p Count elements as axes, the outermost first: \p Pieces at the strides in
/// their \p Field, and the gaps around them, which so have the even places.
static Shape factor(int64_t Count, MutableArrayRef<Piece> Pieces,
                    int64_t Piece::*Field) {
  std::ranges::sort(Pieces, std::greater(), Field);
  Shape Sizes;
  for (const Piece &Part : Pieces)
    Sizes.append({std::exchange(Count, Part.*Field) / (Part.*Field * Part.Size),
                  Part.Size});
  Sizes.push_back(Count);
  return Sizes;
}

static Value buildTest(nn::Builder &B, Test Each, Value Like) {
  Value Passes = Each.Holds ? Each.Mask : B.make<NotOp>(Each.Mask);
  Shape Sizes = factor(countOf(Passes), Each.Pieces, &Piece::MaskStride);
  Shape Kept, Gaps;
  for (int64_t Axis : llvm::seq<int64_t>(std::ssize(Sizes)))
    if (Axis % 2 == 1)
      Kept.push_back(Sizes[Axis]);
    else if (Sizes[Axis] > 1)
      Gaps.push_back(Axis);
  if (!Gaps.empty())
    Passes = B.compare(
        Predicate::Ne,
        B.reduce(Reduction::Max,
                 B.convert(B.reshape(Passes, Sizes), B.getI32Type()), Gaps),
        0.0);
  SmallVector<Piece, 2> InMask = Each.Pieces;
  Shape Spread = factor(countOf(Like), Each.Pieces, &Piece::Stride), Order;
  Shape Narrow(Spread.size(), 1);
  for (auto [Place, Part] : llvm::enumerate(Each.Pieces)) {
    Order.push_back(std::ranges::find(InMask, Part.Stride, &Piece::Stride) -
                    InMask.begin());
    Narrow[2 * Place + 1] = Part.Size;
  }
  Passes = B.reshape(B.transpose(B.reshape(Passes, Kept), Order), Narrow);
  return B.reshape(B.broadcast(Passes, Spread), shapeOf(Like));
}

Value Reach::build(nn::Builder &B, const Extent &Within, Value Like,
                   function_ref<Value(Value)> Fetch) {
  Value Any;
  for (const Clause &Tests : Within) {
    Value All;
    for (Test Each : Tests) {
      Each.Mask = Fetch ? Fetch(Each.Mask) : Each.Mask;
      Value Own = buildTest(B, Each, Like);
      All = All ? B.binary<AndOp>(All, Own) : Own;
    }
    if (!All)
      return {};
    Any = Any ? B.binary<OrOp>(Any, All) : All;
  }
  return Any;
}

bool contracts(Operation *Op) {
  return isa<MatmulOp, ExpertsOp, ConvOp, ConvInputGradOp, AttentionOp, LoopOp>(
      Op);
}

static bool hasPole(Operation *Op) {
  if (isa<DivOp, ModOp>(Op))
    return !getConstant(Op->getOperand(1));
  if (isa<PowOp>(Op)) {
    double Power = getConstant(Op->getOperand(1)).value_or(0);
    return Power < 1 || Power != std::floor(Power);
  }
  return isa<LogOp, Log1pOp, SqrtOp, ExpOp, Expm1Op>(Op);
}

DenseSet<Value> findUnbounded(Block &Graph) {
  // An operand may come from outside the graph, and a loop's variable may be a
  // sample's.
  DenseSet<Value> Found, Sampled;
  auto IsInput = [](Value V) {
    return findRole(V.getDefiningOp<ReadOp>()) == Role::Input;
  };
  auto IsSampled = [&](Value V) {
    std::optional<Variable> Named = findVariable(V.getDefiningOp());
    return Sampled.contains(V) || IsInput(V) ||
           (Named && Named->Is != Variable::Fixed);
  };
  auto IsUnbounded = [&](Value V) {
    return isa<FloatType>(elementOf(V)) &&
           (Found.contains(V) || IsInput(V) ||
            std::isinf(getConstant(V).value_or(0)));
  };
  for (Operation &Op : Graph) {
    bool Varies = llvm::any_of(Op.getOperands(), IsSampled);
    if (Varies)
      Sampled.insert_range(Op.getResults());
    for (Value Result : Op.getResults())
      if (isa<FloatType>(elementOf(Result)) && !contracts(&Op) &&
          ((Varies && hasPole(&Op)) || IsUnbounded(Result) ||
           llvm::any_of(Op.getOperands(), IsUnbounded)))
        Found.insert(Result);
  }
  return Found;
}

} // namespace ingot
