/// \file
/// The entries that set a model up and make one update.

#include "compiler/training/step/Gradients.h"
#include "runtime/abi/Names.h"

#include <cmath>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {
namespace {

class TrainingBuilder {
public:
  explicit TrainingBuilder(Assembly &Whole);
  void build();

private:
  Value clipGradients();
  void update();
  void average(const Persistent &Tensor, Value Next, Value Rate);
  void commit(Value Norm);

  Assembly &Whole;
  const Registry &Known;
  EntryBuilder Initialize, Prepare, B;
  /// Holds the forward pass until the grad op takes it.
  Region Forward;
  std::unique_ptr<UpdateRule> Train;

  /// The state that follows the weights, and so is averaged when they are.
  DenseSet<const Persistent *> Statistics;
  Differentiated Step;
  /// The number, in Names.h's sense, of the last parameter whose gradient is
  /// not finite: the first that the backward pass reaches.
  Value Culprit;
};

} // namespace

/// Copies each slot's initializer to \p B's entry, and writes it there.
static void writeInitialValues(EntryBuilder &B, const std::deque<Slot> &Slots) {
  IRMapping Copies;
  for (const Slot &Each : Slots) {
    auto Check = [&](Operation *Op) {
      auto Read = dyn_cast<ReadOp>(Op);
      std::optional<Role> Kind = Read ? getPrefixedRole(Read) : std::nullopt;
      bool IsSeed =
          Read && Read.getGlobal() ==
                      GlobalOp::getSymbolFor(Role::Control, abi::control::Seed);
      if (isa<GradOp>(Op) || (Kind && Kind != Role::Option && !IsSeed))
        fail(Each.Tensor->Where,
             "'{0}' is initialized before the first step, so it cannot depend "
             "on {1}",
             Each.Tensor->Path, Read ? describeRead(Read) : "a gradient");
    };
    Value Initial = cloneBackwardSlice(B, Each.Initial, Copies, Check);
    // A later initializer that reads the tensor sees this value.
    Copies.map(Each.Old, Initial);
    B.setLoc(Each.Tensor->Loc);
    B.write(Each.Tensor->symbol(), Initial);
  }
}

/// The f32 state that depends on a trained parameter, if only by other state.
static DenseSet<const Persistent *>
findStatistics(Block &Graph, const std::deque<Slot> &Slots) {
  DenseSet<Value> Learned;
  DenseSet<const Persistent *> Found;
  for (bool Grew = true; std::exchange(Grew, false);) {
    for (const Slot &Each : Slots)
      if (Each.Tensor->Role == Role::Parameter ||
          Learned.contains(Each.Current))
        Grew |= Learned.insert(Each.Old).second;
    for (Operation &Op : Graph)
      if (llvm::any_of(Op.getOperands(),
                       [&](Value V) { return Learned.contains(V); }))
        Learned.insert_range(Op.getResults());
  }
  for (const Slot &Each : Slots)
    if (Learned.contains(Each.Current) && elementOf(Each.Current).isF32())
      Found.insert(Each.Tensor);
  return Found;
}

TrainingBuilder::TrainingBuilder(Assembly &Whole)
    : Whole(Whole), Known(Whole.Source.registry()),
      Initialize(Whole.Module, Whole.modelLoc(), EntryKind::Initialize),
      Prepare(Whole.Module, Whole.trainLoc(), EntryKind::Prepare),
      B(Whole.Module, Whole.trainLoc(), EntryKind::Train,
        Whole.Chosen.Split.Rows),
      Train(Whole.Source.readUpdateRule(*B.getBlock())) {}

/// Gives the norm from before clipping.
Value TrainingBuilder::clipGradients() {
  Expr Squares = B.constant(0, B.getF32Type());
  DenseMap<const Persistent *, int64_t> Numbers;
  for (const Persistent &Tensor : Known.Tensors)
    if (Tensor.Role == Role::Parameter)
      Numbers.try_emplace(&Tensor, Numbers.size());
  Culprit = B.integer(abi::OnlyTheNorm, B.getI64Type());
  for (const Trained &Each : Step.Parameters) {
    B.setLoc(Each.Tensor->Loc);
    Expr Own = sumSquares(B(Each.Gradient));
    Squares = Squares + Own;
    Culprit = B.select(B.compare(Predicate::Eq, Own, Own), Culprit,
                       B.integer(Numbers[Each.Tensor], B.getI64Type()));
  }
  B.setLoc(B.entry().getLoc());
  Expr Norm = apply<SqrtOp>(Squares);
  if (Value Most = Train->readClip()) {
    constexpr double Epsilon = 1e-6;
    Expr Factor = B.binary<MinimumOp>(Most / (Norm + Epsilon), 1.0);
    for (Trained &Each : Step.Parameters)
      Each.Gradient = Factor * Each.Gradient;
  }
  return Norm;
}

/// An average starts as the tensor, once that is loaded.
void TrainingBuilder::average(const Persistent &Tensor, Value Next,
                              Value Rate) {
  std::string Symbol = GlobalOp::getSymbolFor(Role::Average, Tensor.Path);
  Whole.Averaged[Tensor.symbol()] = &Tensor;
  Prepare.setLoc(Tensor.Loc);
  Prepare.write(Symbol, Prepare.read(Tensor.symbol(), Tensor.Type));
  Prepare.setLoc(Prepare.entry().getLoc());
  B.setLoc(Tensor.Loc);
  Expr Old = B.read(Symbol, Tensor.Type);
  Expr Change = Next - Old;
  Value Mean = Old + Rate * Change;
  // State may be infinite on purpose, and then has no average.
  if (Tensor.Role == Role::State)
    Mean = B.select(B.compare(Predicate::Lt, apply<AbsOp>(Change), HUGE_VAL),
                    Mean, Next);
  Step.Commits.push_back({Symbol, Mean, Tensor.Loc});
  B.setLoc(B.entry().getLoc());
}

void TrainingBuilder::update() {
  // So far the commits are those of the model's state.
  Value Averaging = Train->readAveragingRate();
  for (const Commit &State : llvm::to_vector(Step.Commits))
    if (const Persistent *Tensor = Known.BySymbol.at(State.Symbol);
        Averaging && Statistics.contains(Tensor))
      average(*Tensor, State.Next, Averaging);

  B.report(abi::report::Rate, Train->chooseOptimizers());
  std::vector<Commit> State;
  for (Trained &Each : Step.Parameters) {
    SmallVector<Change> Changes =
        Each.Table
            ? Each.Table->update(B, *Train, *Each.Tensor, Each.Weight,
                                 Each.Gradient)
            : runOptimizer(*Train, *Each.Tensor, Each.Weight, Each.Gradient);
    B.setLoc(B.entry().getLoc());
    for (auto [Tensor, Old, Next] : Changes)
      if (Next != Old)
        (Tensor == Each.Tensor ? Step.Commits : State)
            .push_back({Tensor->symbol(), Next, Tensor->Loc});
    if (Averaging)
      average(*Each.Tensor, Changes.front().Next, Averaging);
  }
  llvm::append_range(Step.Commits, State);

  std::string Counter =
      GlobalOp::getSymbolFor(Role::Optimizer, abi::StepCounter);
  Prepare.write(Counter, Prepare.integer(0, B.getI64Type()));
  writeInitialValues(Prepare, Train->state());
  Step.Commits.push_back(
      {Counter,
       B.readScalar(Role::Optimizer, abi::StepCounter, B.getI64Type()) + 1.0,
       B.getLoc()});
}

void TrainingBuilder::commit(Value Norm) {
  B.report(abi::report::GradNorm, Norm);
  Type I32 = B.getI32Type();
  // A bad index explains a bad gradient, so it comes first.
  Fault Other = chooseFirst(B, readFault(B), Step.Found);
  Expr IsHealthy = B.compare(Predicate::Eq, Other.Code, double{abi::NoFault});
  Value Applies = B.compare(Predicate::Lt, Norm, HUGE_VAL);
  Value Fails = B.make<NotOp>(Applies);
  // As with the log of a negative number. No loss scale would cure that.
  Expr Loss = B.constant(0, B.getF32Type());
  for (Value Sum : Step.Losses)
    Loss = Loss + apply<AbsOp>(B(Sum));
  Expr OnlyLoss = B.binary<AndOp>(
      Applies, apply<NotOp>(B.compare(Predicate::Lt, Loss, HUGE_VAL)));
  Expr MayApply = B.binary<AndOp>(IsHealthy, apply<NotOp>(OnlyLoss));
  if (const std::optional<LossScaling> &Scaling = Whole.Chosen.Scaling) {
    auto Scale = UpdateScaleOp::create(
        B, Applies.getType(), Fails.getType(), Norm,
        B.binary<AndOp>(MayApply, Step.HasSamples), APFloat(Scaling->Initial),
        APFloat(Scaling->Growth), APFloat(Scaling->Backoff), Scaling->Interval,
        APFloat(Scaling->Floor));
    Applies = Scale.getApplies();
    Fails = Scale.getFails();
  }
  Value Code = B.select(B.binary<OrOp>(Fails, OnlyLoss),
                        B.integer(abi::GradientNotFinite, I32),
                        B.integer(abi::NoFault, I32));
  Value Blamed =
      B.select(OnlyLoss, B.integer(abi::OnlyTheLoss, B.getI64Type()), Culprit);
  reportFault(B, chooseFirst(B, Other, {Code, Other.Position, Blamed}));
  Value IsSound = B.binary<AndOp>(MayApply, Applies);
  for (const Commit &Each : Step.Commits) {
    B.setLoc(Each.Loc);
    B.write(Each.Symbol, Each.Next, IsSound);
  }
}

void TrainingBuilder::build() {
  std::unique_ptr<Elaboration> Run = Whole.Source.run(
      Forward.emplaceBlock(), /*Training=*/true, Whole.Chosen.Split.batch());
  writeInitialValues(Initialize, Run->findings().Slots);
  Train->freeze();
  if (Train->averages())
    Statistics = findStatistics(Forward.front(), Run->findings().Slots);
  Step = differentiate(Whole, B, *Run, Forward);
  Value Norm = clipGradients();
  update();
  commit(Norm);
}

void buildTraining(Assembly &Whole) { TrainingBuilder(Whole).build(); }

} // namespace ingot::step
