#include "tools/Origin.h"

#include "compiler/driver/Commands.h"
#include "compiler/driver/Target.h"
#include "compiler/report/Json.h"
#include "dialects/exec/Ops.h"
#include "frontend/Redaction.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace ingot {

std::string describeOrigin(const Prepared &Model) {
  const CompileOptions &Options = Model.Options;
  json::Object Root{{"target", spellTarget(Options)},
                    {"cpu", Options.Cpu},
                    {"disabled", Options.Disabled}};
  if (auto Source = frontend::redact(Model.Source, Model.Module)) {
    json::Object Files;
    for (const auto &[Name, Text] : Source->Files)
      Files[Name] = Text;
    json::Array Definitions;
    for (const frontend::Definition &Each : Source->Definitions)
      Definitions.push_back(Each.spell());
    Root["model"] = Source->Path;
    Root["files"] = std::move(Files);
    Root["definitions"] = std::move(Definitions);
  }
  if (Model.Budget) {
    auto Settings = exec::SettingsOp::of(Model.Module);
    Root["plan"] = json::Object{
        {"micro_batch", Settings.getMicroBatch()},
        {"recompute", nn::stringifyRecompute(Settings.getRecompute())},
        {"recomputed", Settings.getRecomputed().convertToDouble()},
        {"why", Model.Budget->Text}};
  }
  return formatv("{0:2}\n", json::Value(std::move(Root)));
}

static Error compile(mlir::MLIRContext &Context, Origin &Found,
                     const frontend::Snapshot &Source) {
  std::string Said;
  raw_string_ostream Diagnostics(Said);
  Found.Module = frontend::compileModel(Context, Source, Diagnostics);
  if (Found.Module)
    return Error::success();
  return createStringError("its model does not compile with this Ingot:\n" +
                           StringRef(Said).rtrim());
}

static Error applyPlan(mlir::MLIRContext &Context, Origin &Found,
                       const json::Value &Plan) {
  json::Path::Root Where("plan");
  json::ObjectMapper Fields(Plan, Where);
  uint64_t MicroBatch = 0;
  double Share = 0;
  std::string Mode, Why;
  if (!Fields || !Fields.map("micro_batch", MicroBatch) ||
      !Fields.map("recompute", Mode) || !Fields.map("recomputed", Share) ||
      !Fields.map("why", Why))
    return Where.getError();
  std::optional<nn::Recompute> Recompute = nn::symbolizeRecompute(Mode);
  if (!Recompute || Share < 0 || Share > 1)
    return createStringError("its plan of recomputation is not valid");

  if (exec::SettingsOp::of(*Found.Module).getMicroBatch() != MicroBatch) {
    frontend::Snapshot Split = Found.Source;
    Split.Definitions.push_back({"micro_batch", std::to_string(MicroBatch)});
    if (Error Failure = compile(Context, Found, Split))
      return Failure;
  }
  auto Settings = exec::SettingsOp::of(*Found.Module);
  Settings.setRecompute(*Recompute);
  Settings.setRecomputed(APFloat(Share));
  Found.Budget = Decision{"memory", Why};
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
  if (Found.Source.Path.empty())
    return createStringError("it holds no sources, since they had too many "
                             "strings to check for secrets");
  for (StringRef Text : Definitions)
    Found.Source.Definitions.push_back(frontend::Definition::parse(Text));

  if (Error Failure = parseTarget(Target).moveInto(Found.Options))
    return Failure;
  Found.Options.Cpu = Cpu;
  Found.Options.Disabled = Disabled;
  if (Error Failure = compile(Context, Found, Found.Source))
    return Failure;
  if (const json::Value *Plan = Root->getAsObject()->get("plan"))
    if (Error Failure = applyPlan(Context, Found, *Plan))
      return Failure;
  return Found;
}

} // namespace ingot
