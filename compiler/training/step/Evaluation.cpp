/// \file
/// The entries that score a batch.

#include "compiler/training/step/Entries.h"
#include "compiler/training/step/Parts.h"
#include "dialects/exec/Ops.h"
#include "runtime/abi/Names.h"

#include <bit>

using namespace mlir;
using namespace ingot::nn;

namespace ingot::step {

Part makePaddedPart(Block &Graph, int64_t Rows) {
  nn::Builder B(Graph.front().getLoc(), &Graph.front());
  auto Read = [&](StringRef Control) {
    return B.make<ReadOp>(RankedTensorType::get({}, B.getI64Type()),
                          GlobalOp::getSymbolFor(Role::Control, Control));
  };
  return {.Rows = Rows,
          .First = Read(abi::control::FirstSample),
          .Real = B.binary<MinimumOp>(Read(abi::control::Rows),
                                      static_cast<double>(Rows))};
}

SmallVector<int64_t> getSmallerRows(int64_t Rows) {
  SmallVector<int64_t> Smaller;
  for (uint64_t Each = std::bit_floor<uint64_t>(Rows - 1); Each > 0; Each /= 2)
    Smaller.push_back(static_cast<int64_t>(Each));
  return Smaller;
}

namespace {

/// One run of the model with `training` false, and its tallies and checks.
struct Scoring {
  Scoring(Assembly &Whole, int64_t Rows);

  Block &graph() { return Body.front(); }
  ArrayRef<Term> terms() const { return Run->findings().Terms; }
  /// Of the line called \p Name. Empty if there is no such line.
  Formula formulate(StringRef Name);
  /// The first op at which the loss compares samples, or null.
  Operation *findLossMixer();
  /// Appends its graph to \p B's entry.
  void moveTo(EntryBuilder &B) {
    B.getBlock()->getOperations().splice(B.getBlock()->end(),
                                         graph().getOperations());
  }

  int64_t Rows;
  Region Body;
  std::unique_ptr<Elaboration> Run;
  nn::Builder In;
  /// As the lines have them, and weighted by the samples that they stand for.
  std::vector<Tally> Plain, Weighted;
  SmallVector<Suspect> Suspects;
  /// Into single samples. It is only asked, and builds nothing.
  std::unique_ptr<Partition> Apart;
};

/// What the device reports for a line's formula.
struct Taken {
  Term Line;
  SmallVector<Value> Values;
};

class EvaluationBuilder {
public:
  explicit EvaluationBuilder(Assembly &Whole)
      : Whole(Whole), Split(Whole.Chosen.Split) {}

  void build();

private:
  std::unique_ptr<Scoring> tryRun(int64_t Rows);
  void findFormulas(Scoring &Probe);
  std::deque<Taken> take(Scoring &Own, Partition &Parts);
  void addEntry(Scoring &Own, bool Pads);
  void addWholeBatches(Scoring &Full, Span Mixer);

  Assembly &Whole;
  const BatchSplit &Split;
  /// The metrics that the host finishes, by name. One that has no nodes is left
  /// out, since nothing will ask for it.
  std::map<std::string, Formula> Formulas;
};

} // namespace

/// The mean of a term with no batch axis counts once for each of \p Rows
/// samples, so that a short batch weighs less.
static Tally weigh(nn::Builder &B, Tally Plain, int64_t Rows) {
  Expr Kept = B.binary<MinimumOp>(Plain.Count, 1.0) * static_cast<double>(Rows);
  return {B.toF32(Plain.Sum) * static_cast<double>(Rows) /
              B.toF32(B.binary<MaximumOp>(Plain.Count, 1.0)),
          Kept};
}

Scoring::Scoring(Assembly &Whole, int64_t Rows)
    : Rows(Rows),
      Run(Whole.Source.run(Body.emplaceBlock(), /*Training=*/false, Rows)),
      In(Whole.modelLoc(), Whole.Module.getContext()) {
  In.setInsertionPointToEnd(&graph());
  // So that the graph has a start, even if the model scores nothing.
  In.integer(0, In.getI64Type());
  SmallVector<Value> Roots;
  for (const Term &Line : terms()) {
    auto [Sum, Count] = Plain.emplace_back(tally(In, Line));
    Roots.append({Sum, Count});
    BatchAxis &Batch = Run->batchAxis();
    bool IsEach = Batch.get(Line.Values).Stride != 0 ||
                  (Line.Mask && Batch.get(Line.Mask).Stride != 0);
    Weighted.push_back(IsEach || Line.Weights ? Plain.back()
                                              : weigh(In, Plain.back(), Rows));
  }
  Suspects = findSuspects(In, Whole.Source, *Run, Reach(graph(), Roots));
  Apart = std::make_unique<Partition>(Run->batchAxis(), Part{.Rows = 1});
}

Formula Scoring::formulate(StringRef Name) {
  for (auto [Line, Totals] : llvm::zip_equal(terms(), Plain))
    if (Line.Name == Name)
      return formulateForSet(*Apart, Totals.Sum, Totals.Count);
  return {};
}

Operation *Scoring::findLossMixer() {
  for (auto [Line, Totals] : llvm::zip_equal(terms(), Plain))
    for (Value Total : {Totals.Sum, Totals.Count})
      if (Operation *Mixer =
              Line.Name.empty() ? Apart->findExchange(Total) : nullptr)
        return Mixer;
  return nullptr;
}

/// Null if the model does not take that many rows.
std::unique_ptr<Scoring> EvaluationBuilder::tryRun(int64_t Rows) {
  try {
    return std::make_unique<Scoring>(Whole, Rows);
  } catch (const ModelError &) {
    return nullptr;
  }
}

static bool hasValidation(ModuleOp Module) {
  return llvm::any_of(Module.getOps<exec::ReaderOp>(),
                      std::mem_fn(&exec::ReaderOp::getValidation)) ||
         llvm::any_of(Module.getOps<exec::RecipeOp>(), [](exec::RecipeOp Op) {
           return Op.getHoldout().has_value();
         });
}

/// Only runs at other sizes show where the model uses its size as a number.
void EvaluationBuilder::findFormulas(Scoring &Probe) {
  Partition &Apart = *Probe.Apart;
  std::optional<std::array<std::unique_ptr<Scoring>, 2>> Larger;
  for (auto [Line, Totals] : llvm::zip_equal(Probe.terms(), Probe.Plain)) {
    auto Mixes = [&](Value V) { return V && Apart.rows().get(V).findMixer(); };
    if (Line.Name.empty() || (!Mixes(Line.Values) && !Mixes(Line.Mask)))
      continue;
    Formula Host = Probe.formulate(Line.Name);
    Operation *Obstacle = Host.Obstacle;
    if (!Obstacle && !Larger)
      Larger = {tryRun(2 * Probe.Rows), tryRun(3 * Probe.Rows)};
    if (!Obstacle && Larger->front() && Larger->back())
      Obstacle = generalize(Host, Larger->front()->formulate(Line.Name),
                            Larger->back()->formulate(Line.Name), Probe.Rows);
    if (!Obstacle) {
      Formulas[Line.Name] = Host;
      continue;
    }
    // As the loss does, or as a plain mean would, it scores each batch.
    bool IsMean = !Host.Obstacle && !Apart.findExchange(Totals.Sum) &&
                  !Apart.findExchange(Totals.Count);
    if (IsMean || (Probe.findLossMixer() && !isRanked(Totals.Sum)))
      continue;
    if (hasValidation(Whole.Module))
      failWithNotes(
          {Line.Where,
           llvm::formatv(
               "the metric '{0}' cannot be computed over the whole "
               "validation set, so it would depend on 'batch'; write "
               "it with sums, means and extremes over samples, or put "
               "it under 'if training'",
               Line.Name)},
          {{Whole.Source.findSpan(Obstacle->getLoc()),
            Host.Obstacle ? "this needs the samples of a batch together"
                          : "this uses the size of a batch"}});
    Formulas[Line.Name] = {};
  }
}

/// What the formulas take from \p Own, for a padded part or a whole batch.
std::deque<Taken> EvaluationBuilder::take(Scoring &Own, Partition &Parts) {
  std::deque<Taken> All;
  for (const Term &Line : Own.terms()) {
    auto Known = Formulas.find(Line.Name);
    if (Known == Formulas.end() || Known->second.Nodes.empty())
      continue;
    Formula Host = Own.formulate(Line.Name);
    if (Host.Nodes.size() != Known->second.Nodes.size())
      fail(Line.Where, "this metric is another one for a batch of {0}",
           Own.Rows);
    All.push_back({Line, Parts.part().First && !Parts.part().InputRow
                             ? Host.takeFromPart(Own.In, Parts)
                             : Host.takeFromBatch(Own.In, Parts)});
  }
  return All;
}

/// With \p Pads, for a micro-batch that may be padded. Otherwise for all the
/// rows of \p Own, a micro-batch at a time.
void EvaluationBuilder::addEntry(Scoring &Own, bool Pads) {
  Part Mine =
      Pads ? makePaddedPart(Own.graph(), Split.MicroBatch)
           : makeParts(Own.graph(), Own.Rows, Own.Rows, Split.MicroBatch);
  Partition Parts(Own.Apart->rows(), Mine);
  SmallVector<Yielded> Values;
  std::vector<Tally> Tallies(Own.Weighted);
  for (auto [Line, Totals] : llvm::zip_equal(Own.terms(), Tallies))
    for (Value *Place : {&Totals.Sum, &Totals.Count})
      if (Formulas.contains(Line.Name))
        *Place = {};
      else
        Values.push_back(
            {&(*Place = Pads ? Parts.partial(*Place) : Parts.whole(*Place)),
             Merge::Same});
  Checks::Faults Found =
      Whole.AllChecks.search(Own.In, Parts, Own.Apart->rows(), Own.Suspects,
                             Pads ? Value() : Mine.First);
  yieldFaults(Found, Values);

  // A batch of one does not show its axis, so a formula takes half of two.
  std::unique_ptr<Scoring> Pair;
  std::deque<Taken> Reports;
  if (Own.Rows > 1) {
    Reports = take(Own, Parts);
  } else if (!Formulas.empty()) {
    Pair = std::make_unique<Scoring>(Whole, 2);
    Partition Half(Pair->Apart->rows(), makePaddedPart(Pair->graph(), 1));
    Reports = take(*Pair, Half);
  }
  for (Taken &Each : Reports)
    for (Value &Report : Each.Values)
      Values.push_back({&Report, Merge::Same});

  EntryBuilder B(Whole.Module, Whole.modelLoc(), EntryKind::Evaluate,
                 Pads ? Mine.Rows : Own.Rows);
  if (Pair)
    Pair->moveTo(B);
  if (Mine.InputRow)
    wrapInGrad(B, Own.Body, Values,
               {llvm::divideCeilSigned(Own.Rows, Mine.Rows), /*IsSplit=*/true});
  else
    Own.moveTo(B);
  Whole.AllMeans.report(B, Own.terms(), Tallies);
  for (const Taken &Each : Reports)
    Whole.AllMeans.report(B, Each.Line, Formulas.at(Each.Line.Name),
                          Each.Values, Pads ? Mine.Rows : Split.batch());
  B.setLoc(B.entry().getLoc());
  keepFirstFault(B, chooseFirst(B, Found.Own, Found.Shared));
  B.entry().walk([&](ReadOp Read) {
    if (Whole.Averaged.contains(Read.getGlobal().str()))
      Read.setGlobal(GlobalOp::getSymbolFor(Role::Average, Read.getGlobal()));
  });
}

void EvaluationBuilder::addWholeBatches(Scoring &Full, Span Mixer) {
  Whole.InputRows = Split.batch();
  std::string Refusal = Mixer.str() + ": this compares the samples of a batch, "
                                      "so none can be padding";
  addEntry(Full, /*Pads=*/false);
  bool IsComplete = true;
  for (int64_t Rows : getSmallerRows(Split.batch())) {
    try {
      Scoring Smaller(Whole, Rows);
      addEntry(Smaller, /*Pads=*/false);
    } catch (const ModelError &Thrown) {
      if (std::exchange(IsComplete, false))
        Refusal += llvm::formatv(
            "; but the model does not compile for a batch of {0}:\n  {1}: "
            "{2}\n  "
            "write the batch's size as `x.shape[0]`, for an input x, or make "
            "the "
            "validation samples a multiple of 'batch'",
            Rows,
            (Thrown.Calls.empty() ? Thrown.Fault : Thrown.Calls.back())
                .Where.str(),
            Thrown.Fault.Text);
    }
  }
  Whole.WholeBatches = Refusal;
}

void EvaluationBuilder::build() {
  Scoring Full(Whole, Split.batch());
  std::vector<OutputShape> Outputs = findOutputs(*Full.Run);
  std::unique_ptr<Scoring> Pair;
  if (Full.Rows == 1 && llvm::any_of(Full.terms(), [](const Term &Line) {
        return !Line.Name.empty();
      }))
    Pair = tryRun(2);
  findFormulas(Pair ? *Pair : Full);
  if (Operation *Mixer = Full.findLossMixer())
    addWholeBatches(Full, Whole.Source.findSpan(Mixer->getLoc()));
  else
    addEntry(Full, /*Pads=*/true);
  buildPrediction(Whole, Outputs);
}

void buildEvaluation(Assembly &Whole) { EvaluationBuilder(Whole).build(); }

} // namespace ingot::step
