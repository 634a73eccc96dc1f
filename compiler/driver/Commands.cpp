#include "compiler/driver/Commands.h"

#include "compiler/driver/Cache.h"
#include "compiler/driver/Emit.h"
#include "compiler/driver/Link.h"
#include "compiler/driver/Pipeline.h"
#include "compiler/probe/Prober.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>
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
