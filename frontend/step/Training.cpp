/// \file
/// The entries that set a model up and make one update.

#include "frontend/builtins/Conversion.h"
#include "frontend/step/Entries.h"
#include "frontend/step/Settings.h"
#include "runtime/abi/Names.h"

#include <cmath>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::frontend {
namespace {

struct Trained {
  const Persistent *Tensor;
  /// The read inside the forward pass.
  Value Inside;
  Value Weight, Gradient;
};

/// A write that takes effect only if the whole step is sound.
struct Commit {
  std::string Symbol;
  Value Next;
  Location Loc;
};

class TrainingBuilder {
public:
  explicit TrainingBuilder(Assembly &Whole);
  void build();

private:
  void findTrained();
  Value countOutside(const Term &Line);
  void buildGrad();
  void differentiate(ArrayRef<Value *> Yielded, ValueRange Seeds);
  Value clipGradients();
  void update();
  void commit(Value Norm);

  Assembly &Whole;
  Compilation &Shared;
  EntryBuilder Initialize, Prepare, B;
  /// Holds the forward pass until the grad op takes it.
  Region Forward;
  Elaborator Model, Outside;
  Settings Train;

  std::vector<Trained> Parameters;
  std::vector<Commit> Commits;
  IRMapping MaskCopies;
  Fault Found;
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
    Value Initial = cloneCone(B, Each.Initial, Copies, Check);
    // A later initializer that reads the tensor sees this value.
    Copies.map(Each.Old, Initial);
    B.setLoc(Each.Tensor->Loc);
    B.write(Each.Tensor->symbol(), Initial);
  }
}

/// The values through which a gradient of the loss flows.
static DenseSet<Value> findActive(Block &Graph, ArrayRef<Term> Terms) {
  DenseSet<Value> Active;
  for (const Term &Line : Terms)
    if (Line.Name.empty())
      Active.insert(Line.Values);
  for (Operation &Op : llvm::reverse(Graph))
    if (Active.contains(Op.getResult(0)) && !isa<DetachOp>(Op))
      for (Value Operand : Op.getOperands())
        if (!elementOf(Operand).isInteger())
          Active.insert(Operand);
  return Active;
}

TrainingBuilder::TrainingBuilder(Assembly &Whole)
    : Whole(Whole), Shared(Whole.Shared),
      Initialize(Whole.Module, Whole.locate(ast::Section::Kind::Model),
                 EntryKind::Initialize),
      Prepare(Whole.Module, Whole.locate(ast::Section::Kind::Train),
              EntryKind::Prepare),
      B(Whole.Module, Whole.locate(ast::Section::Kind::Train), EntryKind::Train,
        Shared.BatchSize),
      Model(Shared, Forward.emplaceBlock(), /*Training=*/true,
            Shared.BatchSize),
      Outside(Shared, *B.getBlock()), Train(Shared.Source, Outside) {}

void TrainingBuilder::findTrained() {
  DenseSet<Value> Active = findActive(Forward.front(), Model.findings().Terms);
  for (const Slot &Each : Model.findings().Slots) {
    const Persistent &Tensor = *Each.Tensor;
    if (Tensor.Role != Role::Parameter)
      continue;
    B.setLoc(Tensor.Loc);
    if (Active.contains(Each.Old))
      Parameters.push_back(
          {&Tensor, Each.Old, B.read(Tensor.symbol(), Tensor.Type), {}});
    else
      Shared.Diagnostics.warn(
          {Tensor.Where, "the loss has no gradient for '" + Tensor.Path +
                             "', so training leaves it unchanged"});
  }
  if (Parameters.empty())
    Shared.Diagnostics.warn(
        {Shared.Source.section(ast::Section::Kind::Model)->Where,
         "this model trains no parameter"});
}

/// The count is known before the forward pass, so that it can seed the backward
/// pass of every part of a batch.
Value TrainingBuilder::countOutside(const Term &Line) {
  auto Check = [&](Operation *Op) {
    auto Read = dyn_cast<ReadOp>(Op);
    if (isa<RandomOp>(Op) || (Read && getPrefixedRole(Read) != Role::Input &&
                              getPrefixedRole(Read) != Role::Option))
      fail(Line.MaskWhere,
           "the mask of a 'minimize' may depend only on inputs, but this "
           "depends on {0}",
           Read ? describeRead(Read) : "random numbers");
  };
  return countKept(B, shapeOf(Line.Values),
                   Line.Mask ? cloneCone(B, Line.Mask, MaskCopies, Check)
                             : Value());
}

void TrainingBuilder::buildGrad() {
  ArrayRef<Term> Terms = Model.findings().Terms;
  nn::Builder In(B.getLoc(), B.getContext());
  In.setInsertionPointToEnd(&Forward.front());
  Found = Whole.AllChecks.findFault(In, Model, /*Rows=*/{});

  // Each of these holds a value of the forward pass, and then the grad op's
  // result for it. The objectives come first.
  SmallVector<Value *> Objectives, Others;
  SmallVector<Value> Seeds;
  std::vector<Tally> Tallies(Terms.size());
  for (auto [Line, Totals] : llvm::zip_equal(Terms, Tallies)) {
    In.setLoc(Line.Loc);
    B.setLoc(Line.Loc);
    Totals.Sum = sumKept(In, Line.Values, Line.Mask);
    (Line.Name.empty() ? Objectives : Others).push_back(&Totals.Sum);
    if (!Line.Name.empty() && Line.Mask) {
      Totals.Count = countKept(In, shapeOf(Line.Values), Line.Mask);
      Others.push_back(&Totals.Count);
      continue;
    }
    Totals.Count = countOutside(Line);
    if (Line.Name.empty())
      Seeds.push_back(
          Line.Mask ? 1.0 / B.binary<MaximumOp>(B.toF32(Totals.Count), 1.0)
                    : B.constant(1 / static_cast<double>(countOf(Line.Values)),
                                 B.getF32Type()));
  }
  for (const Slot &Each : Model.findings().Slots)
    if (Each.Current != Each.Old)
      Commits.push_back(
          {Each.Tensor->symbol(), Each.Current, Each.Tensor->Loc});
  for (Commit &State : Commits)
    Others.push_back(&State.Next);
  if (Found.Code)
    Others.append({&Found.Code, &Found.Position, &Found.Index});

  SmallVector<Value *> Yielded = Objectives;
  Yielded.append(Others);
  differentiate(Yielded, Seeds);
  Whole.AllMeans.report(B, Terms, Tallies);
}

/// Wraps the forward pass in a grad op, and has each of \p Yielded name that
/// op's result for it.
void TrainingBuilder::differentiate(ArrayRef<Value *> Yielded,
                                    ValueRange Seeds) {
  Block &Body = Forward.front();
  Location Loc = Whole.locate(ast::Section::Kind::Model);
  OpBuilder AtEnd(B.getContext());
  AtEnd.setInsertionPointToEnd(&Body);
  auto Yield = YieldOp::create(
      AtEnd, Loc, llvm::to_vector(llvm::make_pointee_range(Yielded)));
  SmallVector<Type> Types(Yield.getOperandTypes());
  SmallVector<Value> Weights;
  for (Trained &Each : Parameters) {
    Each.Inside.replaceAllUsesWith(
        Body.addArgument(Each.Tensor->Type, Each.Tensor->Loc));
    Types.push_back(Each.Tensor->Type);
    Weights.push_back(Each.Weight);
  }
  auto Grad = GradOp::create(B, Loc, Types, Weights, Seeds);
  Grad.getForward().takeBody(Forward);
  for (auto [Place, Result] : llvm::zip_equal(Yielded, Grad.getYielded()))
    *Place = Result;
  for (auto [Each, Gradient] : llvm::zip_equal(Parameters, Grad.getGradients()))
    Each.Gradient = Gradient;
}

/// Gives the norm from before clipping.
Value TrainingBuilder::clipGradients() {
  Expr Squares = B.constant(0, B.getF32Type());
  for (const Trained &Each : Parameters) {
    B.setLoc(Each.Tensor->Loc);
    Squares =
        Squares + B.reduceAll(Reduction::Sum, B(Each.Gradient) * Each.Gradient);
  }
  B.setLoc(B.entry().getLoc());
  Expr Norm = apply<SqrtOp>(Squares);
  if (Value Most = Train.readClip()) {
    constexpr double Epsilon = 1e-6;
    Expr Factor = B.binary<MinimumOp>(Most / (Norm + Epsilon), 1.0);
    for (Trained &Each : Parameters)
      Each.Gradient = Factor * Each.Gradient;
  }
  return Norm;
}

/// What `rate` reports: the argument of that name, if it is one number.
static Value getRate(Elaborator &E, const Optimizer &First) {
  Type F32 = E.builder().getF32Type();
  for (const Argument &Given : First.Arguments) {
    Value Tensor = Given.Value.tensor();
    if (Given.Name == "rate" &&
        (Tensor ? rankOf(Tensor) == 0 : Given.Value.isNumber()))
      return toTensor(E, Given, F32);
  }
  return E.builder().constant(0, F32);
}

void TrainingBuilder::update() {
  OptimizerGroups Groups = Train.readOptimizers();
  auto Chosen = assignOptimizers(Groups, Shared.Known);
  B.report(abi::report::Rate, getRate(Outside, *Groups.front().Chosen));
  for (const Trained &Each : Parameters) {
    Value Next = Outside.runOptimizer(*Chosen.at(Each.Tensor), *Each.Tensor,
                                      Each.Weight, Each.Gradient);
    if (Next != Each.Weight)
      Commits.push_back({Each.Tensor->symbol(), Next, Each.Tensor->Loc});
  }
  for (const Slot &Each : Outside.findings().Slots)
    if (Each.Current != Each.Old)
      Commits.push_back(
          {Each.Tensor->symbol(), Each.Current, Each.Tensor->Loc});

  std::string Counter =
      GlobalOp::getSymbolFor(Role::Optimizer, abi::StepCounter);
  Prepare.write(Counter, Prepare.integer(0, B.getI64Type()));
  writeInitialValues(Prepare, Outside.findings().Slots);
  Commits.push_back(
      {Counter,
       B.readScalar(Role::Optimizer, abi::StepCounter, B.getI64Type()) + 1.0,
       B.getLoc()});
}

void TrainingBuilder::commit(Value Norm) {
  B.report(abi::report::GradNorm, Norm);
  Type I32 = B.getI32Type();
  Value Code = B.select(B.compare(Predicate::Lt, Norm, HUGE_VAL),
                        B.integer(abi::NoFault, I32),
                        B.integer(abi::GradientNotFinite, I32));
  // A bad index explains a bad gradient, so it comes first.
  Found.Code =
      Found.Code
          ? B.select(B.compare(Predicate::Ne, Found.Code, double{abi::NoFault}),
                     Found.Code, Code)
          : Code;
  Value IsSound = reportFault(B, Found);
  for (const Commit &Each : Commits) {
    B.setLoc(Each.Loc);
    B.write(Each.Symbol, Each.Next, IsSound);
  }
}

void TrainingBuilder::build() {
  Model.runModel();
  writeInitialValues(Initialize, Model.findings().Slots);
  Train.applyFreeze(Shared.Known);
  findTrained();
  buildGrad();
  Value Norm = clipGradients();
  update();
  commit(Norm);
}

void buildTraining(Assembly &Whole) { TrainingBuilder(Whole).build(); }

} // namespace ingot::frontend
