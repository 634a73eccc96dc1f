#include "compiler/driver/Commands.h"

#include "compiler/driver/Cache.h"
#include "compiler/driver/Emit.h"
#include "compiler/driver/Link.h"
#include "compiler/driver/Pipeline.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>
#include <unistd.h>

using namespace llvm;
using mlir::ModuleOp;

namespace ingot {

static constexpr const char *FirstStage = "frontend", *LastStage = "assembly";

Error makeInternalError() {
  return createStringError(
      "the compiler failed on a valid model; this is a bug in Ingot");
}

Expected<CompileOptions> parseTarget(StringRef Target) {
  static constexpr std::array Known{75U, 80U,  86U,  87U,  88U,  89U,
                                    90U, 100U, 103U, 110U, 120U, 121U};
  CompileOptions Options;
  if (Target == "cpu")
    return Options;
  StringRef Names = Target == "cuda" ? "cuda:sm_80" : Target;
  if (!Names.consume_front("cuda:"))
    return createStringError("there is no target '" + Target +
                             "'; there are cpu and cuda");
  SmallVector<StringRef> Named;
  Names.split(Named, ',');
  std::set<unsigned> Chips;
  for (StringRef Name : Named) {
    unsigned Chip = 0;
    if (!Name.starts_with("sm_") || Name.drop_front(3).getAsInteger(10, Chip) ||
        !is_contained(Known, Chip))
      return createStringError(
          formatv("there is no chip '{0}'; there are sm_{1:$[, sm_]}", Name,
                  make_range(Known.begin(), Known.end())));
    Chips.insert(Chip);
  }
  Options.Chips.assign(Chips.begin(), Chips.end());
  return Options;
}

Error buildExecutable(ModuleOp Module, const CompileOptions &Options,
                      StringRef Path) {
  if (failed(runPipeline(Module, buildPipeline(Options), Options.Verify)))
    return makeInternalError();
  Expected<std::string> Object = emitObject(Module, Options);
  return Object ? linkExecutable(*Object, Path) : Object.takeError();
}

Error buildAndTrain(ModuleOp Module, const CompileOptions &Options,
                    std::vector<std::string> Flags) {
  Expected<std::string> Path = findCachePath(Module, Options);
  if (!Path)
    return Path.takeError();
  Flags.insert(Flags.begin(),
               {Module.getName().value_or("model").str(), "train"});
  if (!sys::fs::can_execute(*Path))
    if (Error Failed = buildExecutable(Module, Options, *Path))
      return Failed;

  auto Arguments =
      map_to_vector(Flags, [](std::string &Flag) { return Flag.data(); });
  Arguments.push_back(nullptr);
  execv(Path->c_str(), Arguments.data());
  return createStringError("cannot run '" + *Path +
                           "': " + errnoAsErrorCode().message());
}

std::vector<Stage> listStages(const CompileOptions &Options) {
  std::vector<Stage> Stages{
      {FirstStage, "The model as the front end states it"}};
  for (const std::unique_ptr<mlir::Pass> &Pass : buildPipeline(Options))
    Stages.push_back({getStageName(*Pass).str(), Pass->getDescription().str()});
  Stages.push_back({LastStage, Options.Chips.empty()
                                   ? "The machine code of the kernels"
                                   : "The PTX of the kernels"});
  return Stages;
}

using Printer = function_ref<void(raw_ostream &)>;

/// Lowers \p Module up to the stage \p Last, and offers each stage to \p Visit.
static Error visitStages(ModuleOp Module, const CompileOptions &Options,
                         StringRef Last, bool Locations,
                         function_ref<void(StringRef, Printer)> Visit) {
  auto VisitModule = [&](StringRef Name) {
    Visit(Name, [&](raw_ostream &Out) {
      Module->print(Out, mlir::OpPrintingFlags().enableDebugInfo(Locations));
    });
  };
  VisitModule(FirstStage);
  if (Last == FirstStage)
    return Error::success();

  Pipeline Passes = buildPipeline(Options);
  while (Last != LastStage && getStageName(*Passes.back()) != Last)
    Passes.pop_back();
  if (failed(
          runPipeline(Module, std::move(Passes), /*Verify=*/true, VisitModule)))
    return makeInternalError();
  if (Last != LastStage)
    return Error::success();

  Expected<std::string> Assembly = emitAssembly(Module, Options);
  if (!Assembly)
    return Assembly.takeError();
  Visit(LastStage, [&](raw_ostream &Out) { Out << *Assembly; });
  return Error::success();
}

Error printStage(ModuleOp Module, const CompileOptions &Options, StringRef Name,
                 bool Locations, raw_ostream &Out) {
  return visitStages(Module, Options, Name, Locations,
                     [&](StringRef Reached, Printer Print) {
                       if (Reached == Name)
                         Print(Out);
                     });
}

Error dumpStages(ModuleOp Module, const CompileOptions &Options,
                 StringRef Folder, bool Locations) {
  if (std::error_code Failed = sys::fs::create_directories(Folder))
    return createFileError(Folder, Failed);
  const char *Assembly = Options.Chips.empty() ? "s" : "ptx";
  unsigned Number = 0;
  Error Written = Error::success();
  Error Lowered =
      visitStages(Module, Options, LastStage, Locations,
                  [&](StringRef Name, Printer Print) {
                    std::string Path =
                        formatv("{0}/{1,0+2}-{2}.{3}", Folder, Number++, Name,
                                Name == LastStage ? Assembly : "mlir");
                    if (!Written)
                      Written = writeToOutput(Path, [&](raw_ostream &Out) {
                        Print(Out);
                        return Error::success();
                      });
                  });
  return joinErrors(std::move(Lowered), std::move(Written));
}

} // namespace ingot
