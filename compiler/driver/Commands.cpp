#include "compiler/driver/Commands.h"

#include "compiler/driver/Cache.h"
#include "compiler/driver/Link.h"
#include "compiler/driver/Pipeline.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <unistd.h>

using namespace llvm;
using mlir::ModuleOp;

namespace ingot {

static constexpr const char *FirstStage = "frontend", *LastStage = "assembly";

/// The front end has accepted the model by now, so the fault is not the user's.
static Error internalError() {
  return createStringError(
      "the compiler failed on a valid model; this is a bug in Ingot");
}

Error buildExecutable(ModuleOp Module, StringRef Path) {
  FailureOr<std::string> Object = compileToObject(Module, {});
  return failed(Object) ? internalError() : linkExecutable(*Object, Path);
}

Error buildAndTrain(ModuleOp Module, std::vector<std::string> Flags) {
  Expected<std::string> Path = findCachePath(Module, {});
  if (!Path)
    return Path.takeError();
  Flags.insert(Flags.begin(),
               {Module.getName().value_or("model").str(), "train"});
  if (!sys::fs::can_execute(*Path))
    if (Error Failed = buildExecutable(Module, *Path))
      return Failed;

  std::vector<char *> Arguments;
  for (std::string &Flag : Flags)
    Arguments.push_back(Flag.data());
  Arguments.push_back(nullptr);
  execv(Path->c_str(), Arguments.data());
  return createStringError("cannot run '" + *Path +
                           "': " + errnoAsErrorCode().message());
}

std::vector<Stage> listStages() {
  std::vector<Stage> Stages{
      {FirstStage, "The model as the front end states it"}};
  for (const std::unique_ptr<mlir::Pass> &Pass : buildPipeline({}))
    Stages.push_back({getStageName(*Pass).str(), Pass->getDescription().str()});
  Stages.push_back({LastStage, "The machine code of the kernels"});
  return Stages;
}

using Printer = function_ref<void(raw_ostream &)>;

/// Lowers \p Module up to the stage \p Last, and offers each stage to \p Visit.
static Error visitStages(ModuleOp Module, StringRef Last, bool Locations,
                         function_ref<void(StringRef, Printer)> Visit) {
  auto VisitModule = [&](StringRef Name) {
    Visit(Name, [&](raw_ostream &Out) {
      Module->print(Out, mlir::OpPrintingFlags().enableDebugInfo(Locations));
    });
  };
  VisitModule(FirstStage);
  if (Last == FirstStage)
    return Error::success();

  Pipeline Passes = buildPipeline({});
  while (Last != LastStage && getStageName(*Passes.back()) != Last)
    Passes.pop_back();
  if (failed(
          runPipeline(Module, std::move(Passes), /*Verify=*/true, VisitModule)))
    return internalError();
  if (Last != LastStage)
    return Error::success();

  FailureOr<std::string> Assembly = emitAssembly(Module, {});
  if (failed(Assembly))
    return internalError();
  Visit(LastStage, [&](raw_ostream &Out) { Out << *Assembly; });
  return Error::success();
}

Error printStage(ModuleOp Module, StringRef Name, bool Locations,
                 raw_ostream &Out) {
  return visitStages(Module, Name, Locations,
                     [&](StringRef Reached, Printer Print) {
                       if (Reached == Name)
                         Print(Out);
                     });
}

Error dumpStages(ModuleOp Module, StringRef Folder, bool Locations) {
  if (std::error_code Failed = sys::fs::create_directories(Folder))
    return createFileError(Folder, Failed);
  unsigned Number = 0;
  Error Written = Error::success();
  Error Lowered = visitStages(
      Module, LastStage, Locations, [&](StringRef Name, Printer Print) {
        std::string Path = formatv("{0}/{1,0+2}-{2}.{3}", Folder, Number++,
                                   Name, Name == LastStage ? "s" : "mlir");
        if (!Written)
          Written = writeToOutput(Path, [&](raw_ostream &Out) {
            Print(Out);
            return Error::success();
          });
      });
  return joinErrors(std::move(Lowered), std::move(Written));
}

} // namespace ingot
