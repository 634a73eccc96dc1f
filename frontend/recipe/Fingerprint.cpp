#include "frontend/recipe/Fingerprint.h"

#include "dialects/exec/Ops.h"
#include "frontend/builtins/Builtin.h"
#include "frontend/recipe/Globs.h"
#include "frontend/recipe/Settings.h"
#include "frontend/values/Printing.h"

using namespace mlir;

namespace ingot::frontend {

/// By part, as in program.proto. Hashes are summed, so that the order of lines
/// does not matter.
using Parts = std::map<std::string, uint64_t>;

/// The loss and its layers. In training, what becomes of the state counts too.
static Parts hashModel(Compilation &Apart, bool Training) {
  Block Graph;
  CallTrace Calls;
  Elaborator Model(Apart, Graph, Training, Apart.Split.Rows);
  Model.traceIn(Calls);
  Model.runModel();

  Parts Found;
  SmallVector<Origin> Roots(Training ? Calls.effects() : ArrayRef<Origin>());
  for (const Term &Line : Model.findings().Terms)
    if (Line.Name.empty())
      Roots.push_back(Line.From);
    else if (!Training)
      Found["metric " + Line.Name] = Calls.hash(Line.From);
  if (Training && !Model.findings().Norms.empty())
    Found["norm_group"] = 0;
  for (Origin Root : Roots)
    Found["loss"] += Calls.hash(Root);
  if (Training)
    for (const auto &[Layer, Hash] : Calls.hashLayers(Roots))
      Found["layer " + Layer] = Hash;
  else
    for (const Prediction &Line : Model.findings().Outputs)
      Found["output " + Line.Name] = Calls.hash(Line.From);
  return Found;
}

/// \p Apart has run the model, and so knows its parameters.
static void hashRecipe(Parts &Found, Compilation &Apart) {
  Block Graph;
  CallTrace Calls;
  Elaborator Outside(Apart, Graph);
  Outside.traceIn(Calls);
  Settings Train(Apart.Source, Outside);
  for (const char *Setting : {"clip", "ema"})
    Found[Setting] = Calls.hash(Train.read(Setting).Value);

  applyFreeze(Train.read("freeze"), Apart.Known);
  uint64_t &Rules = Found["optimizer"];
  for (auto [Tensor, Chosen] :
       assignOptimizers(Train.readOptimizers(), Apart.Known)) {
    Origin Rule = Chosen->From;
    if (!Chosen->Rule->Name.File->isLibrary()) {
      Value Any =
          Outside.builder().make<nn::ReadOp>(Tensor->Type, Tensor->symbol());
      Rule = Outside.runOptimizer(*Chosen, *Tensor, Any, Any).From;
    }
    Rules += combineHashes(Tensor->Path, Calls.hash(Rule));
  }
  for (Origin Effect : Calls.effects())
    Rules += Calls.hash(Effect);
}

/// For training, and for evaluation.
static std::pair<Parts, Parts> hashAll(const Compilation &Shared,
                                       int64_t Rows) {
  Reporter Quiet(llvm::nulls());
  Compilation Apart = Shared.apart(Quiet, Rows);
  Parts Learning = hashModel(Apart, /*Training=*/true);
  Parts Forward = hashModel(Apart, /*Training=*/false);
  // Settings may use `batch`.
  Apart.Split = Shared.Split;
  hashRecipe(Learning, Apart);
  if (auto Group = Learning.find("norm_group"); Group != Learning.end())
    Group->second = Shared.NormGroup.value_or(0) % Shared.Split.batch();
  return {Learning, Forward};
}

static std::pair<Parts, Parts> hashAll(const Compilation &Shared) {
  // Only a model that insists on its number of rows fails with two.
  try {
    return hashAll(Shared, 2);
  } catch (const ModelError &) {
    return hashAll(Shared, Shared.Split.batch());
  }
}

static DictionaryAttr toAttribute(OpBuilder &B, const Parts &Found) {
  SmallVector<NamedAttribute> Named;
  for (const auto &[Part, Hash] : Found)
    Named.emplace_back(Part, B.getI64IntegerAttr(static_cast<int64_t>(Hash)));
  return B.getDictionaryAttr(Named);
}

/// Empty for what holds text, which may be a path or a secret.
static std::string printDefinition(const Object &Value) {
  if (const auto *Function = Value.pointer<ast::Function>())
    return Function->Name.text().str();
  if (const auto *Native = Value.pointer<Builtin>())
    return Native->Name.str();
  std::string Text = print(Value);
  return Text.find('"') == std::string::npos ? Text : "";
}

static bool isDefined(const ast::Expr *Value) {
  return Value && Value->Where.File->name() == CommandLineName;
}

void declareFingerprints(OpBuilder &B, Location Loc,
                         const Compilation &Shared) {
  auto [Learning, Forward] = hashAll(Shared);
  exec::FingerprintOp::create(B, Loc, toAttribute(B, Learning));

  Reporter Quiet(llvm::nulls());
  Compilation Apart = Shared.apart(Quiet, Shared.Split.batch());
  Block Graph;
  Elaborator E(Apart, Graph);
  Settings Train(Shared.Source, E);
  NamedAttrList Definitions;
  for (const ast::Global *Constant :
       Shared.Source.globals(ast::Global::Kind::Constant))
    if (isDefined(Constant->Value))
      Definitions.append(
          Constant->Name.text(),
          B.getStringAttr(printDefinition(E.evaluateGlobal(*Constant).Value)));
  for (const char *Length : {"steps", "epochs"})
    if (isDefined(Train.find(Length)))
      Definitions.append(Length,
                         B.getStringAttr(print(Train.read(Length).Value)));

  Argument Unused = Train.read("unused");
  SmallVector<StringRef> Globs;
  for (const Object &Glob : listGlobs(Unused))
    Globs.push_back(Unused.with(Glob).asString());
  exec::WeightsOp::create(B, Loc, toAttribute(B, Forward),
                          Definitions.getDictionary(B.getContext()),
                          B.getStrArrayAttr(Globs));
}

} // namespace ingot::frontend
