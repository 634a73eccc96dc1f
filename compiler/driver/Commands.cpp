#include "compiler/driver/Commands.h"

#include "compiler/driver/Cache.h"
#include "compiler/driver/Emit.h"
#include "compiler/driver/Link.h"
#include "compiler/driver/Pipeline.h"
#include "compiler/probe/Prober.h"
#include "llvm/Support/FileSystem.h"

#include <unistd.h>

using namespace llvm;
using mlir::ModuleOp;

namespace ingot {

Error makeInternalError() {
  return createStringError(
      "the compiler failed on a valid model; this is a bug in Ingot");
}

Error makePipelineError(const CompileOptions &Options) {
  if (Options.From.empty())
    return makeInternalError();
  return createStringError("the passes after '" + Options.From +
                           "' cannot take this program; check its edits, "
                           "--from and --target");
}

static Error compileAndLink(ModuleOp Module, const CompileOptions &Options,
                            StringRef Path) {
  std::optional<Prober> Watcher;
  if (Options.Probes)
    Watcher.emplace(Module, /*ProbesAttention=*/Options.Chips.empty());
  auto Observe = [&](StringRef Stage) {
    if (Watcher)
      Watcher->observe(Stage);
  };
  if (failed(
          runPipeline(Module, buildPipeline(Options), Options.Verify, Observe)))
    return makePipelineError(Options);
  std::vector<std::string> Objects;
  if (Error Failed = emitObjects(Module, Options).moveInto(Objects))
    return Failed;
  if (Watcher)
    if (Error Failed =
            emitProbes(*Watcher, Options).moveInto(Objects.emplace_back()))
      return Failed;
  return linkExecutable(Objects, Path);
}

Error buildExecutable(ModuleOp Module, const CompileOptions &Options,
                      StringRef Path) {
  if (std::optional<std::string> Cached = findCached(Module, Options))
    return copyExecutable(*Cached, Path);
  return compileAndLink(Module, Options, Path);
}

Error buildAndRun(ModuleOp Module, const CompileOptions &Options,
                  std::vector<std::string> Arguments) {
  if (chooseProcessor(Options).isForeign())
    return createStringError(
        "this machine cannot run code for '" + Options.Cpu +
        "'; use `ingot build`, and copy the executable to one that can");
  Expected<std::string> Path = findCachePath(Module, Options);
  if (!Path)
    return Path.takeError();
  if (!sys::fs::can_execute(*Path)) {
    if (errs().is_displayed())
      errs() << "compiling " << Arguments.front() << "\n";
    if (Error Failed = compileAndLink(Module, Options, *Path))
      return Failed;
  }

  auto Words =
      map_to_vector(Arguments, [](std::string &Word) { return Word.data(); });
  Words.push_back(nullptr);
  execv(Path->c_str(), Words.data());
  return createStringError("cannot run '" + *Path +
                           "': " + errnoAsErrorCode().message());
}

} // namespace ingot
