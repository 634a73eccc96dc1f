#include "compiler/inspect/ir/Stages.h"

#include "compiler/driver/Output.h"
#include "compiler/inspect/ir/Diff.h"
#include "compiler/inspect/ir/Listing.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <chrono>

using namespace llvm;
using mlir::ModuleOp;

namespace ingot {

static StringRef getStart(const CompileOptions &Options) {
  return Options.From.empty() ? FirstStage : StringRef(Options.From);
}

std::vector<Stage> listStages(const CompileOptions &Options) {
  std::vector<Stage> Stages{{getStart(Options).str(),
                             Options.From.empty() || Options.From == FirstStage
                                 ? "The model as the front end states it"
                                 : "The program as its file has it"}};
  for (const PipelineStage &Each : buildPipeline(Options))
    Stages.push_back({getStageName(Each).str(),
                      Each.Pass->getDescription().str(), Each.IsOptional});
  Stages.push_back({LastStage, Options.For->traits().AssemblySummary.str()});
  return Stages;
}

/// Leaves only the functions that \p Part needs.
static void keepKernels(ModuleOp Module, const Focus &Part) {
  llvm::SetVector<mlir::Operation *> Needed =
      References(Module).close(Part.select(Module));
  for (mlir::Operation &Op : make_early_inc_range(*Module.getBody()))
    if (!Needed.contains(&Op))
      Op.erase();
}

using StagePrinter = function_ref<void(raw_ostream &)>;

/// Lowers \p Module up to the stage \p Last, one of listStages, and offers each
/// stage's name and text to \p Visit.
static Error visitStages(ModuleOp Module, const CompileOptions &Options,
                         StringRef Last, const StageView &View,
                         function_ref<void(StringRef, StagePrinter)> Visit) {
  auto VisitModule = [&](StringRef Name) {
    Visit(Name, [&](raw_ostream &Out) {
      if (View.Part)
        Out << Listing(Module).excerpt(View.Part->select(Module),
                                       View.Locations);
      else
        Module->print(Out,
                      mlir::OpPrintingFlags().enableDebugInfo(View.Locations));
    });
  };
  VisitModule(getStart(Options));
  if (Last == getStart(Options))
    return Error::success();

  if (Error Failed = lower(Module, Options, Last, VisitModule))
    return Failed;
  if (Last != LastStage)
    return Error::success();

  if (View.Part)
    keepKernels(Module, *View.Part);
  Expected<std::string> Assembly = emitAssembly(Module, Options);
  if (!Assembly)
    return Assembly.takeError();
  Visit(LastStage, [&](raw_ostream &Out) { Out << *Assembly; });
  return Error::success();
}

Error printStage(ModuleOp Module, const CompileOptions &Options, StringRef Name,
                 const StageView &View, raw_ostream &Out) {
  return visitStages(Module, Options, Name, View,
                     [&](StringRef Reached, StagePrinter Print) {
                       if (Reached == Name)
                         Print(Out);
                     });
}

Error printDiff(ModuleOp Module, const CompileOptions &Options, StringRef Name,
                const StageView &View, raw_ostream &Out) {
  std::vector<Stage> Stages = listStages(Options);
  auto Found = std::ranges::find(Stages, Name, &Stage::Name);
  assert(Found != Stages.begin() && Found != Stages.end() && "not a pass");
  StringRef Earlier = std::prev(Found)->Name;
  std::string Before, After;
  auto Keep = [&](StringRef Reached, StagePrinter Print) {
    if (Reached != Earlier && Reached != Name)
      return;
    raw_string_ostream Text(Reached == Name ? After : Before);
    Print(Text);
  };
  if (Error Failed = visitStages(Module, Options, Name, View, Keep))
    return Failed;
  std::string Hunks = diffStages(Before, After);
  if (Hunks.empty())
    errs() << "note: " << Name << " changes nothing in this "
           << (View.Part ? "part" : "program") << "\n";
  else
    Out << "--- " << Earlier << "\n+++ " << Name << "\n" << Hunks;
  return Error::success();
}

Error dumpStages(ModuleOp Module, const CompileOptions &Options,
                 StringRef Folder, const StageView &View) {
  if (std::error_code Failed = sys::fs::create_directories(Folder))
    return createFileError(Folder, Failed);
  StringRef Assembly = Options.For->traits().AssemblyExtension;
  unsigned Number = 0;
  Error Written = Error::success();
  Error Lowered =
      visitStages(Module, Options, LastStage, View,
                  [&](StringRef Name, StagePrinter Print) {
                    std::string Path =
                        formatv("{0}/{1,0+2}-{2}.{3}", Folder, Number++, Name,
                                Name == LastStage ? Assembly : "mlir");
                    if (!Written)
                      Written = writeOutput(Path, Print);
                  });
  return joinErrors(std::move(Lowered), std::move(Written));
}

std::string guessStage(StringRef Path) {
  auto [Number, Name] = sys::path::stem(Path).split('-');
  return Number.size() == 2 && all_of(Number, isDigit) ? Name.str() : "";
}

Error printTimings(ModuleOp Module, const CompileOptions &Options,
                   double Seconds, raw_ostream &Out) {
  using Clock = std::chrono::steady_clock;
  struct Row {
    StringRef Name;
    double Seconds;
    std::string Ops;
  };
  std::vector<Row> Rows;
  Clock::time_point Start;
  auto Add = [&](StringRef Name, double Taken) {
    int64_t Ops = 0;
    Module.walk([&](mlir::Operation *) { ++Ops; });
    Rows.push_back({Name, Taken, Name == LastStage ? "" : itostr(Ops)});
    Start = Clock::now();
  };
  auto Lap = [&](StringRef Name) {
    Add(Name, std::chrono::duration<double>(Clock::now() - Start).count());
  };
  Add(getStart(Options), Seconds);
  if (Error Failed = lower(Module, Options, LastStage, Lap))
    return Failed;
  if (Error Failed =
          emitObjects(Module, Options, {.MaySplit = false}).takeError())
    return Failed;
  Lap(LastStage);

  double Total = 0;
  for (const Row &Each : Rows)
    Total += Each.Seconds;
  Rows.push_back({"total", Total, ""});
  Out << formatv("{0,-22}{1,9}{2,8}{3,10}\n", "Stage", "ms", "Share", "Ops");
  for (const Row &Each : Rows)
    Out << StringRef(formatv("{0,-22}{1,9:F1}{2,8:P0}{3,10}", Each.Name,
                             1000 * Each.Seconds, Each.Seconds / Total,
                             Each.Ops)
                         .str())
               .rtrim()
        << "\n";
  return Error::success();
}

} // namespace ingot
