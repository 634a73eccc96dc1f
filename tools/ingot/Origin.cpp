#include "tools/ingot/Origin.h"

#include "compiler/driver/Budget.h"
#include "compiler/inspect/report/Json.h"
#include "compiler/targets/registry/Registry.h"
#include "compiler/training/step/Assemble.h"
#include "dialects/exec/Ops.h"
#include "frontend/Redaction.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace ingot {

std::string describeOrigin(const Prepared &Model, StringRef Cpu,
                           bool Stripped) {
  const CompileOptions &Options = Model.Options;
  json::Object Root{{"version", 2},
                    {"target", Options.For->name()},
                    {"cpu", Cpu},
                    {"disabled", Options.Disabled}};
  if (!Stripped) {
    frontend::Snapshot Source = frontend::redact(Model.Source);
    json::Object Files;
    for (const auto &[Name, Text] : Source.Files)
      Files[Name] = Text;
    json::Array Definitions;
    for (const frontend::Definition &Each : Source.Definitions)
      Definitions.push_back(Each.str());
    Root["model"] = Source.Path;
    Root["files"] = std::move(Files);
    Root["definitions"] = std::move(Definitions);
  }
  if (Model.Budget) {
    auto Settings = exec::SettingsOp::of(Model.Module);
    Root["plan"] = json::Object{
        {"micro_batch", Settings.getMicroBatch()},
        {"recompute", nn::stringifyRecompute(Settings.getRecompute())},
        {"recomputed", Settings.getRecomputed().convertToDouble()},
        {"shard", nn::stringifySharding(Settings.getShard())},
        {"offload", nn::stringifyOffload(Settings.getOffload())},
        {"why", Model.Budget->Text}};
  }
  return formatv("{0:2}\n", json::Value(std::move(Root)));
}

static Error compile(mlir::MLIRContext &Context, Origin &Found) {
  std::string Said;
  raw_string_ostream Diagnostics(Said);
  Found.Module = step::compileModel(Context, Found.Source, Diagnostics);
  if (Found.Module)
    return Error::success();
  return createStringError("its model does not compile with this Ingot:\n" +
                           StringRef(Said).rtrim());
}

static Error applyPlan(Origin &Found, const json::Value &Plan) {
  json::Path::Root Where("plan");
  json::ObjectMapper Fields(Plan, Where);
  Choice Chosen = Choice::of(exec::SettingsOp::of(*Found.Module));
  std::string Mode, Why, Shard = "auto", Offload = "auto";
  if (!Fields || !Fields.map("micro_batch", Chosen.MicroBatch) ||
      !Fields.map("recompute", Mode) ||
      !Fields.map("recomputed", Chosen.Recomputed) ||
      !Fields.mapOptional("shard", Shard) ||
      !Fields.mapOptional("offload", Offload) || !Fields.map("why", Why))
    return Where.getError();
  std::optional<nn::Recompute> Recompute = nn::symbolizeRecompute(Mode);
  if (!Recompute || Chosen.Recomputed < 0 || Chosen.Recomputed > 1)
    return createStringError("its plan of recomputation is not valid");
  Chosen.Recompute = *Recompute;
  // A budget only ever adds to these two.
  Chosen.Shard = std::max(Chosen.Shard,
                          nn::symbolizeSharding(Shard).value_or(Chosen.Shard));
  Chosen.Offload = std::max(
      Chosen.Offload, nn::symbolizeOffload(Offload).value_or(Chosen.Offload));
  Found.Module = applyChoice(*Found.Module, Found.Source, Chosen);
  if (!Found.Module)
    return createStringError("its model does not compile with its plan");
  Found.Budget = PassRemark{"memory", Why};
  return Error::success();
}

Expected<Origin> restoreOrigin(mlir::MLIRContext &Context, StringRef Json) {
  Expected<json::Value> Root = report::parseJson(Json);
  if (!Root)
    return Root.takeError();
  Origin Found;
  std::string Target, Cpu;
  std::vector<std::string> Disabled, Definitions;
  json::Path::Root Where("origin");
  json::ObjectMapper Fields(*Root, Where);
  if (!Fields || !Fields.map("target", Target) || !Fields.map("cpu", Cpu) ||
      !Fields.map("disabled", Disabled) ||
      !Fields.mapOptional("model", Found.Source.Path) ||
      !Fields.mapOptional("files", Found.Source.Files) ||
      !Fields.mapOptional("definitions", Definitions))
    return Where.getError();
  // With no files, the front end would look for them on the disk.
  if (Found.Source.Files.empty())
    return createStringError(
        "it holds no sources, as after `ingot build --strip`");
  Found.Source.NormsByPart = !Root->getAsObject()->get("version");
  for (StringRef Text : Definitions)
    Found.Source.Definitions.push_back(frontend::Definition::parse(Text));

  if (Error Failure = parseTarget(Target, Cpu).moveInto(Found.Options.For))
    return Failure;
  Found.Options.Disabled = Disabled;
  if (Error Failure = compile(Context, Found))
    return Failure;
  if (const json::Value *Plan = Root->getAsObject()->get("plan"))
    if (Error Failure = applyPlan(Found, *Plan))
      return Failure;
  return Found;
}

} // namespace ingot
