#include "compiler/report/Model.h"

#include "compiler/driver/Diff.h"
#include "compiler/driver/Explain.h"
#include "compiler/driver/Stages.h"
#include "compiler/report/Graph.h"
#include "compiler/report/Timeline.h"
#include "compiler/support/Wording.h"
#include "runtime/abi/Credentials.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using mlir::ModuleOp;
using Copy = mlir::OwningOpRef<ModuleOp>;

namespace ingot::report {

/// These bound the size of the page, whatever the model's.
static constexpr size_t MostPassBytes = 40 << 10, MostLineBytes = 240;

/// Keeps the start of \p Text, and counts all of it.
static json::Object describePass(const Stage &Pass, StringRef Text,
                                 bool IsDiff) {
  std::string Shown;
  size_t Added = 0, Removed = 0, Omitted = 0;
  for (StringRef Line : split(Text, '\n')) {
    if (Line.empty())
      continue;
    Added += !IsDiff || Line.front() == '+';
    Removed += IsDiff && Line.front() == '-';
    if (Shown.size() >= MostPassBytes) {
      ++Omitted;
      continue;
    }
    std::string Safe = abi::withoutCredentials(Line);
    Shown.append(Safe, 0, MostLineBytes);
    Shown += Safe.size() > MostLineBytes ? " ...\n" : "\n";
  }
  return json::Object{{"name", Pass.Name}, {"summary", Pass.Summary},
                      {"is_diff", IsDiff}, {"text", toText(Shown)},
                      {"added", Added},    {"removed", Removed},
                      {"omitted", Omitted}};
}

static Expected<json::Array> describePasses(ModuleOp Module,
                                            const CompileOptions &Options) {
  std::vector<Stage> Stages = listStages(Options);
  std::erase_if(Stages, [](Stage &Each) { return Each.Name == LastStage; });
  json::Array Passes;
  std::string Before;
  auto Visit = [&](StringRef Name, StagePrinter Print) {
    std::string After;
    raw_string_ostream Out(After);
    Print(Out);
    bool IsDiff = !Passes.empty();
    Passes.push_back(
        describePass(*std::ranges::find(Stages, Name, &Stage::Name),
                     IsDiff ? diffStages(Before, After) : After, IsDiff));
    Before = std::move(After);
  };
  if (Error Failure = visitStages(Module, Options, Stages.back().Name,
                                  /*Locations=*/false, Visit))
    return Failure;
  return Passes;
}

Expected<json::Object> describeModel(ModuleOp Module,
                                     const CompileOptions &Options,
                                     const std::optional<Decision> &Budget) {
  std::string Explained;
  raw_string_ostream Out(Explained);
  // The page shows no estimate of scaling, so any speed will do.
  if (Error Failure = explain(*Copy(Module.clone()), Options, Budget,
                              {.Json = true, .LinkSpeed = 1e9}, Out))
    return Failure;
  json::Value Parsed = cantFail(json::parse(Explained));
  json::Object Model = std::move(*Parsed.getAsObject());

  Model["graph"] = describeGraph(Module);
  if (Error Failure = describeTimeline(*Copy(Module.clone()), Options)
                          .moveInto(Model["timeline"]))
    return Failure;
  if (Error Failure = describePasses(*Copy(Module.clone()), Options)
                          .moveInto(Model["passes"]))
    return Failure;
  return Model;
}

} // namespace ingot::report
