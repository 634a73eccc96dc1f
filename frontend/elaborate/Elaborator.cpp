/// \file
/// The elaborator's entry points, limits and locations.

#include "frontend/elaborate/Elaborator.h"

#include "frontend/syntax/Limits.h"
#include "frontend/values/IntegerRange.h"
#include "frontend/values/Printing.h"

using namespace mlir;
using llvm::SaveAndRestore;

namespace ingot::frontend {

Compilation Compilation::apart(Reporter &Quiet, int64_t Rows) const {
  Compilation Other(Context, Source, Quiet, Used);
  Other.Split = {1, Rows, Rows};
  Other.Freezes = Freezes;
  Other.Derive = Derive;
  return Other;
}

Location Compilation::locate(Span Where) const {
  auto [Line, Column] = Where.File->locate(Where.Caret);
  Location Loc =
      FileLineColLoc::get(&Context, Where.File->name(), Line, Column);
  Spans.try_emplace(Loc, Where);
  return Loc;
}

Span Compilation::findSpan(Location Loc) const {
  auto Place = Loc->findInstanceOf<FileLineColLoc>();
  return Place ? Spans.lookup(Place) : Span();
}

Elaborator::Elaborator(Compilation &Shared, Block &Graph, bool Training,
                       int64_t Rows)
    : Environment(Shared.Used), Shared(Shared),
      B(UnknownLoc::get(&Shared.Context), &Shared.Context), Training(Training),
      InTraining(Training), Batch(Graph, Rows), Paths(Shared.Known, Graph),
      UserWhere(Shared.Source.start()) {
  B.setInsertionPointToEnd(&Graph);
  B.setListener(this);
  if (Shared.Derive)
    B.keepPaths();
}

void Elaborator::runModel() {
  const ast::Section *Model = Shared.Source.section(ast::Section::Kind::Model);
  Frame Top;
  SaveAndRestore InFrame(Current, &Top);
  SaveAndRestore InModel(Goal, Purpose::Model);
  run(Model->Body);
  if (Training &&
      llvm::none_of(Found.Terms, [](const Term &T) { return T.Name.empty(); }))
    fail(Model->Where,
         "the model has no 'minimize' line, so there is nothing to learn");
}

Argument Elaborator::evaluateFor(Purpose NewGoal, const ast::Expr &Expression) {
  Frame Top;
  SaveAndRestore InFrame(Current, &Top);
  SaveAndRestore ForGoal(Goal, NewGoal);
  SaveAndRestore<Initialization *> NoTensor(Initializing, nullptr);
  return evaluate(Expression);
}

Location Elaborator::currentLocation() const {
  return locateInLayer(Paths.qualify(), Shared.locate(UserWhere));
}

void Elaborator::notifyOperationInserted(Operation *Op,
                                         OpBuilder::InsertPoint) {
  Op->setLoc(currentLocation());
  ++OpsBuilt;
}

void Elaborator::spend(int64_t Work, Span Where) {
  WorkDone += Work;
  // A traced model has passed the limits once, and tracing adds to the work.
  int64_t Slack = Trace ? 8 : 1;
  if (WorkDone > Slack * limits::Work)
    fail(Where, "the model takes more than {0} steps to unroll", limits::Work);
  if (OpsBuilt > Slack * limits::Ops)
    fail(Where, "the model unrolls to more than {0} tensor operations",
         limits::Ops);
}

SaveAndRestore<unsigned> Elaborator::descend(Span Where) {
  spend(1, Where);
  if (Depth >= limits::EvaluationDepth)
    fail(Where, "more than {0} expressions are in progress within one another",
         limits::EvaluationDepth);
  return {Depth, Depth + 1};
}

SaveAndRestore<Span> Elaborator::blame(Span Where) {
  return {UserWhere, Where.File->isLibrary() ? UserWhere : Where};
}

Value Elaborator::read(nn::Role Role, StringRef Name, Type Element,
                       ArrayRef<int64_t> Sizes) {
  std::string Symbol = nn::GlobalOp::getSymbolFor(Role, Name);
  Value &Read = Reads[Symbol];
  if (!Read)
    Read = B.make<nn::ReadOp>(RankedTensorType::get(Sizes, Element), Symbol);
  return Read;
}

Value Elaborator::readControl(StringRef Name) {
  return read(nn::Role::Control, Name, B.getI64Type());
}

int64_t Elaborator::useNormGroup(Span Where) {
  Found.Norms.push_back(UserWhere);
  int64_t Group =
      std::min(Shared.NormGroup.value_or(Batch.rows()), Batch.rows());
  if (Batch.rows() % Group != 0)
    fail(Where, "'norm_group', {0}, does not divide a batch of {1}", Group,
         Batch.rows());
  return Group;
}

Value Elaborator::requireInRange(StringRef What, const Argument &Indices,
                                 int64_t Limit) {
  IntegerRange Range = findRange(Indices.Value.tensor());
  if (Range.Least >= 0 && Range.Most < static_cast<double>(Limit))
    return Indices.Value.tensor();
  if (Range.Most < 0 || Range.Least >= static_cast<double>(Limit))
    fail(Indices.Where, "every {0} here is outside 0 to {1}", What, Limit - 1);
  if (Goal != Purpose::Model || Initializing)
    fail(Indices.Where,
         "only the model's forward pass checks indices as it runs; clip this "
         "{0} to between 0 and {1}",
         What, Limit - 1);
  Value Own = B.make<nn::DetachOp>(Indices.Value.tensor());
  Found.IndexUses.push_back({What, Own, Limit, UserWhere});
  return Own;
}

static StringRef describe(Purpose Goal) {
  switch (Goal) {
  case Purpose::Constant:
    return "a value that is fixed at compile time";
  case Purpose::Data:
    return "a 'data' block";
  case Purpose::Setting:
    return "the 'train' block";
  case Purpose::Model:
    return "the model";
  case Purpose::Optimizer:
    return "an optimizer";
  }
  llvm_unreachable("unknown purpose");
}

void Elaborator::requirePurpose(std::initializer_list<Purpose> Allowed,
                                const Twine &What, Span Where) const {
  if (!llvm::is_contained(Allowed, Goal))
    fail(Where, "{0} cannot be used in {1}", What.str(), describe(Goal));
}

} // namespace ingot::frontend
