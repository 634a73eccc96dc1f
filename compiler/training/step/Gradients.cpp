#include "compiler/training/step/Gradients.h"

#include "compiler/autodiff/Sweep.h"
#include "compiler/training/step/Masks.h"
#include "compiler/training/step/Parts.h"
#include "runtime/abi/Globs.h"

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {
namespace {

class Differentiator {
public:
  Differentiator(Assembly &Whole, EntryBuilder &B, Elaboration &Run,
                 Region &Forward)
      : Whole(Whole), Split(Whole.Chosen.Split), B(B), Run(Run),
        Forward(Forward), Graph(Forward.front()),
        In(B.getLoc(), B.getContext()), Terms(Run.findings().Terms),
        Plan{.Parts = Split.parts(), .IsSplit = Split.isSplit()} {
    In.setInsertionPointToEnd(&Graph);
  }

  Differentiated run();

private:
  /// Those of a `for`. None reach every parameter.
  using Globs = ArrayRef<std::string>;
  /// A `minimize` line, with the gradient of the loss for its sum.
  struct Objective {
    Tally *Totals;
    Globs For;
    Value Seed = {};
  };

  static SmallVector<Value> sumsOf(ArrayRef<Objective> Some) {
    return llvm::map_to_vector(Some,
                               [](Objective Each) { return Each.Totals->Sum; });
  }

  void findTrained();
  SmallVector<Suspect> completeGraph();
  void checkSplit(const Part &Own);
  void runAhead(ArrayRef<Value *> Values);
  void countAhead(Partition &Parts);
  void planEmbeddings();
  void checkRules(const BatchAxis &Samples, const Part &Own);
  void addSeed(Value Seed, Globs For);
  void differentiateHead(ArrayRef<Objective> Head, std::deque<Value> &Seeded);
  void differentiateHead(ArrayRef<Objective> Head,
                         const llvm::MapVector<Value, Value> &Kept,
                         std::deque<Value> &Seeded);

  Assembly &Whole;
  const BatchSplit &Split;
  EntryBuilder &B;
  Elaboration &Run;
  Region &Forward;
  Block &Graph;
  nn::Builder In;
  ArrayRef<Term> Terms;
  std::vector<Tally> Tallies;
  SmallVector<Objective> Objectives;
  /// The values through which the gradient of any flows.
  DenseSet<Value> Active;
  GradPlan Plan;
  Differentiated Step;
};

} // namespace

/// The values through which a gradient of \p Roots flows.
static DenseSet<Value> findActive(ValueRange Roots) {
  DenseSet<Value> Active;
  findBackwardSlice(Roots, [&](Value V) {
    return !elementOf(V).isInteger() && Active.insert(V).second &&
           !V.getDefiningOp<DetachOp>();
  });
  return Active;
}

static bool reaches(ArrayRef<std::string> Globs, const Persistent &Tensor) {
  return Globs.empty() || abi::selects(Globs, Tensor.Path);
}

/// In the order of their first lines.
template <typename ObjectiveT>
static auto groupByGlobs(ArrayRef<ObjectiveT> All) {
  llvm::MapVector<ArrayRef<std::string>, SmallVector<ObjectiveT>,
                  std::map<std::vector<std::string>, unsigned>>
      Groups;
  for (const ObjectiveT &Each : All)
    Groups[Each.For].push_back(Each);
  return Groups;
}

void Differentiator::findTrained() {
  DenseSet<Value> Reached;
  for (const auto &[For, Group] : groupByGlobs<Objective>(Objectives)) {
    SmallVector<Value> Sums = sumsOf(Group);
    DenseSet<Value> Own = findActive(Sums);
    SmallVector<Value> Sources;
    for (const Slot &Each : Run.findings().Slots)
      if (Each.Tensor->Role == Role::Parameter && Own.contains(Each.Old) &&
          reaches(For, *Each.Tensor))
        Sources.push_back(Each.Old);
    // A rank is refused wherever it stands.
    if (Operation *Stuck = findUndifferentiable(Sources, Sums);
        Stuck && !isa<RankOp>(Stuck))
      Whole.Source.failUndifferentiable(Stuck);
    Reached.insert_range(Sources);
    Active.insert_range(Own);
  }
  for (const Slot &Each : Run.findings().Slots) {
    const Persistent &Tensor = *Each.Tensor;
    if (Tensor.Role != Role::Parameter)
      continue;
    B.setLoc(Tensor.Loc);
    if (Reached.contains(Each.Old))
      Step.Parameters.push_back(
          {&Tensor, Each.Old, B.read(Tensor.symbol(), Tensor.Type), {}});
    else
      Whole.Source.warn(
          {Tensor.Where, "the loss has no gradient for '" + Tensor.Path +
                             "', so training leaves it unchanged"});
  }
  if (Step.Parameters.empty())
    Whole.Source.warn(
        {Whole.Source.modelBlock(), "this model trains no parameter"});
}

static void checkMask(const Term &Line) {
  for (Operation *Op : findBackwardSlice(Line.Mask))
    if (auto Read = dyn_cast<ReadOp>(Op);
        isa<RandomOp>(Op) || (Read && getPrefixedRole(Read) != Role::Input &&
                              getPrefixedRole(Read) != Role::Option))
      fail(Line.MaskWhere,
           "the mask of a 'minimize' may depend only on inputs, but this "
           "depends on {0}",
           Read ? describeRead(Read) : "random numbers");
}

/// Adds to the graph of the whole batch all that a step makes of it.
SmallVector<Suspect> Differentiator::completeGraph() {
  SmallVector<Value> Roots;
  for (const Term &Line : Terms) {
    Tallies.push_back(tally(In, Line));
    Roots.append({Tallies.back().Sum, Tallies.back().Count});
  }
  for (auto [Line, Totals] : llvm::zip_equal(Terms, Tallies))
    if (Line.Name.empty()) {
      if (Line.Mask)
        checkMask(Line);
      Objectives.push_back({&Totals, Line.Globs});
    }
  for (const Slot &Each : Run.findings().Slots)
    if (Each.Current != Each.Old) {
      Step.Commits.push_back(
          {Each.Tensor->symbol(), Each.Current, Each.Tensor->Loc});
      Roots.push_back(Each.Current);
    }
  findTrained();
  Reach Counted(Graph, Roots);
  SmallVector<Suspect> Suspects = findSuspects(In, Whole.Source, Run, Counted);
  Whole.Uses.find(Graph, Run.findings(), Suspects);
  clearExcluded(Graph, Counted);
  return Suspects;
}

void Differentiator::planEmbeddings() {
  Block Scratch;
  std::unique_ptr<UpdateRule> Trial;
  for (Trained &Each : Step.Parameters) {
    Each.Table = Embedding::find(Each.Inside, Active);
    if (!Each.Table)
      continue;
    if (!Trial) {
      Trial = Whole.Source.tryUpdateRule(Scratch);
      Trial->chooseOptimizers();
    }
    // An average changes every row, and a share of the state may hold any.
    bool MayShrink =
        !Trial->averages() &&
        !(Whole.Chosen.Shard >= Sharding::Optimizer && Split.Replicas > 1);
    Each.Inside = Each.Table->plan(*Each.Tensor, *Trial, Scratch, MayShrink);
  }
}

/// A rule that needs the gradient of the whole batch keeps that in one piece.
void Differentiator::checkRules(const BatchAxis &Samples, const Part &Own) {
  SmallVector<CustomGradientOp> Rules;
  for (Operation &Op : Graph)
    if (llvm::any_of(Op.getResults(),
                     [&](Value V) { return Active.contains(V); }))
      Op.walk([&](CustomGradientOp Each) { Rules.push_back(Each); });
  if (Rules.empty())
    return;
  Partition Apart(Samples, Plan.IsSplit ? Own : Part{.Rows = 1});
  for (CustomGradientOp Op : Rules) {
    if (Apart.canDivide(Op))
      continue;
    if (Plan.IsSplit)
      fail(Whole.Source.findSpan(Op.getLoc()),
           "the 'gradient' of this call needs that of the whole batch at once, "
           "so the batch cannot be split; make it linear in the result's "
           "gradient or keep it to each sample, or leave 'micro_batch' and "
           "'replicas' out");
    Whole.Unsplittable = Obstacle{Op.getLoc(), Op.getLoc(), /*Norms=*/false};
  }
}

void Differentiator::addSeed(Value Seed, Globs For) {
  Plan.Seeds.push_back(Seed);
  if (llvm::all_of(Objectives, [](Objective Each) { return Each.For.empty(); }))
    return;
  Shape Numbers;
  for (auto [Number, Each] : llvm::enumerate(Step.Parameters))
    if (reaches(For, *Each.Tensor))
      Numbers.push_back(static_cast<int64_t>(Number));
  Plan.Reaches.push_back(B.getDenseI64ArrayAttr(Numbers));
}

void Differentiator::checkSplit(const Part &Own) {
  SmallVector<Value> Roots = sumsOf(Objectives);
  for (const Commit &State : Step.Commits)
    Roots.push_back(State.Next);
  if (Plan.Parts == 1 && !Whole.Chosen.Memory)
    return;
  int64_t Unit =
      Plan.Parts > 1 ? Own.Unit : Whole.Source.normGroup().value_or(1);
  Whole.Unsplittable = findObstacle(Whole.Source, Run, Roots, Unit);
  if (Whole.Unsplittable && Plan.Parts > 1)
    refuseSplit(Whole.Source, *Whole.Unsplittable);
}

/// Computes \p Values, of the whole batch, in a pass of their own.
void Differentiator::runAhead(ArrayRef<Value *> Values) {
  Region Ahead;
  OpBuilder Copier(B.getContext());
  Copier.setInsertionPointToEnd(Plan.IsSplit ? &Ahead.emplaceBlock()
                                             : B.getBlock());
  IRMapping Copies;
  SmallVector<Yielded> Wanted;
  for (Value *Place : Values)
    Wanted.push_back({Place, Merge::Same});
  for (Operation *Op : inBlockOrder(findBackwardSlice(
           llvm::map_to_vector(Values, [](Value *Place) { return *Place; }))))
    Copier.clone(*Op, Copies);
  for (Value *Place : Values)
    *Place = Copies.lookup(*Place);
  B.setLoc(Whole.modelLoc());
  if (Plan.IsSplit)
    wrapInGrad(B, Ahead, Wanted, {Plan.Parts, Plan.IsSplit});
}

/// The counts of the loss are known before any forward pass, so that they can
/// seed every backward pass. So are the rows of compact tables.
void Differentiator::countAhead(Partition &Parts) {
  SmallVector<Value *> Counts;
  for (Objective Each : Objectives) {
    Each.Totals->Count = Parts.whole(Each.Totals->Count);
    Counts.push_back(&Each.Totals->Count);
  }
  for (Trained &Each : Step.Parameters)
    if (Each.Table && Each.Table->isCompact())
      for (Value &Indices : Each.Table->indices())
        Counts.push_back(&(Indices = Parts.whole(Indices)));
  runAhead(Counts);
  Expr Kept = B.integer(0, B.getI64Type());
  for (auto &[Totals, For, Seed] : Objectives) {
    B.setLoc(Totals->Count.getLoc());
    if (elementOf(Totals->Count).isF32()) {
      Expr Any = B.compare(Predicate::Ne, Totals->Count, 0.0);
      Kept = Kept + B.convert(Any, B.getI64Type());
      Seed = B.select(Any, 1.0 / B(Totals->Count), 0.0);
      continue;
    }
    Kept = Kept + Totals->Count;
    std::optional<double> Fixed = getConstant(Totals->Count);
    Seed = Fixed ? B.constant(1 / std::max(*Fixed, 1.0), B.getF32Type())
                 : 1.0 / B.binary<MaximumOp>(B.toF32(Totals->Count), 1.0);
  }
  Step.HasSamples = B.compare(Predicate::Gt, Kept, 0.0);
}

/// \p Head are losses over the whole batch. A first pass over the parts keeps
/// what they give those, and the head is differentiated alone. The parts' own
/// terms, which this adds to \p Seeded, are then seeded with its gradients.
void Differentiator::differentiateHead(ArrayRef<Objective> Head,
                                       std::deque<Value> &Seeded) {
  llvm::MapVector<Value, Value> Kept;
  findBackwardSlice(sumsOf(Head), [&](Value V) {
    if (V.getDefiningOp<CollectiveOp>())
      Kept[V] = V;
    return !Kept.contains(V);
  });
  runAhead(llvm::map_to_vector(Kept, [](auto &Each) { return &Each.second; }));
  for (const auto &[For, Group] : groupByGlobs(Head))
    differentiateHead(Group, Kept, Seeded);
  for (auto [Sum, All] : Kept)
    Value(Sum).replaceAllUsesWith(All);
}

/// For those that reach the same parameters. \p Kept has what the parts give.
void Differentiator::differentiateHead(
    ArrayRef<Objective> Head, const llvm::MapVector<Value, Value> &Kept,
    std::deque<Value> &Seeded) {
  SmallVector<Value> Sums = sumsOf(Head);
  SmallVector<Operation *> Ops = inBlockOrder(
      findBackwardSlice(Sums, [&](Value V) { return !Kept.contains(V); }));
  Region Body;
  OpBuilder Copier(B.getContext());
  Copier.setInsertionPointToEnd(&Body.emplaceBlock());
  IRMapping Copies;
  GradPlan Own;
  DenseSet<Value> Flowing = findActive(Sums);
  for (auto [Sum, All] : Kept) {
    Value Inside = DetachOp::create(Copier, Sum.getLoc(), All);
    Copies.map(Sum, Inside);
    if (!Flowing.contains(Sum))
      continue;
    Own.Inside.push_back(Inside);
    Own.Parameters.push_back(All);
    Seeded.push_back(Sum.getDefiningOp()->getOperand(0));
  }
  size_t Met = Own.Inside.size();
  for (Operation *Op : Ops)
    Copier.clone(*Op, Copies);
  auto InHead =
      llvm::make_filter_range(Step.Parameters, [&](const Trained &Each) {
        return Copies.contains(Each.Inside) &&
               reaches(Head.front().For, *Each.Tensor);
      });
  for (const Trained &Each : InHead) {
    Own.Inside.push_back(Copies.lookup(Each.Inside));
    Own.Parameters.push_back(Each.Weight);
  }
  SmallVector<Yielded> Values;
  for (auto [Totals, For, Seed] : Head) {
    Totals->Sum = Copies.lookup(Totals->Sum);
    Values.push_back({&Totals->Sum, Merge::Sum});
    Own.Seeds.push_back(Seed);
  }
  GradOp Grad = wrapInGrad(B, Body, Values, Own);
  Grad.setWhole(true);
  for (Value Seed : Grad.getGradients().take_front(Met))
    addSeed(Seed, Head.front().For);
  for (auto [Each, Gradient] :
       llvm::zip(InHead, Grad.getGradients().drop_front(Met)))
    Each.Gradient =
        Each.Gradient ? Value(B(Gradient) + Each.Gradient) : Gradient;
}

Differentiated Differentiator::run() {
  SmallVector<Suspect> Suspects = completeGraph();
  Part Own = makeParts(Graph, Split.batch(), Split.Rows, Split.MicroBatch);
  checkSplit(Own);
  planEmbeddings();
  BatchAxis Samples = Run.batchAxis().regroup(1);
  checkRules(Samples, Own);
  Partition Parts(Samples, Own);

  SmallVector<Objective> Head;
  SmallVector<Yielded> Values, Others;
  countAhead(Parts);
  for (Objective Each : Objectives) {
    Value &Sum = Each.Totals->Sum;
    if (Plan.Parts > 1 && Parts.findExchange(Sum)) {
      Sum = Parts.whole(Sum);
      Head.push_back(Each);
      continue;
    }
    Sum = Parts.partial(Sum);
    Values.push_back({&Sum, Merge::Sum});
    addSeed(Each.Seed, Each.For);
  }
  std::deque<std::tuple<const Term *, Formula, SmallVector<Value>>> Formulas;
  for (auto [Line, Totals] : llvm::zip_equal(Terms, Tallies)) {
    if (Line.Name.empty())
      continue;
    Formula Host = isRanked(Totals.Sum)
                       ? formulateForBatch(Totals.Sum, Totals.Count)
                       : Formula();
    if (!Host.Nodes.empty()) {
      Totals = {};
      for (Value &Taken : std::get<2>(Formulas.emplace_back(
               &Line, Host, Host.takeFromBatch(In, Parts))))
        Others.push_back({&Taken, Merge::Same});
      continue;
    }
    for (Value *Place : {&Totals.Sum, &Totals.Count})
      Others.push_back({&(*Place = Parts.whole(*Place)), Merge::Same});
  }
  for (Commit &State : Step.Commits)
    Others.push_back({&(State.Next = Parts.whole(State.Next)), Merge::Same});
  for (Trained &Each : Step.Parameters)
    if (Each.Table && !Each.Table->isCompact())
      for (Value &Indices : Each.Table->indices())
        Others.push_back({&(Indices = Parts.whole(Indices)), Merge::Same});
  Checks::Faults Found =
      Whole.AllChecks.search(In, Parts, Samples, Suspects, Own.First);
  yieldFaults(Found, Others);

  std::deque<Value> Seeded;
  if (!Head.empty())
    differentiateHead(Head, Seeded);
  for (Value &Term : Seeded)
    Values.push_back({&Term, Merge::Sum});
  Values.append(Others);
  for (const Trained &Each : Step.Parameters) {
    Plan.Inside.push_back(Each.Inside);
    Plan.Parameters.push_back(Each.Weight);
  }
  B.setLoc(Whole.modelLoc());
  GradOp Grad = wrapInGrad(B, Forward, Values, Plan);
  for (auto [Number, Each, Gradient] :
       llvm::enumerate(Step.Parameters, Grad.getGradients())) {
    B.setLoc(Each.Tensor->Loc);
    if (Each.Table && Each.Table->isCompact()) {
      Each.Table->shrink(Grad, Number);
      if (Each.Gradient)
        Each.Gradient = Each.Table->takeRows(B, Each.Gradient);
    }
    Each.Gradient = Each.Gradient ? B(Gradient) + Each.Gradient : B(Gradient);
  }
  Step.Found = chooseFirst(B, Found.Own, Found.Shared);
  for (Objective Each : Objectives)
    Step.Losses.push_back(Each.Totals->Sum);
  Whole.AllMeans.report(B, Terms, Tallies);
  for (const auto &[Line, Host, Taken] : Formulas)
    Whole.AllMeans.report(B, *Line, Host, Taken, Split.batch());
  B.setLoc(B.entry().getLoc());
  return std::move(Step);
}

Differentiated differentiate(Assembly &Whole, EntryBuilder &B, Elaboration &Run,
                             Region &Forward) {
  return Differentiator(Whole, B, Run, Forward).run();
}

Expr sumSquares(Expr Gradient) {
  return Gradient.builder().reduceAll(Reduction::Sum,
                                      Gradient * Gradient + Gradient * 0.0);
}

} // namespace ingot::step
