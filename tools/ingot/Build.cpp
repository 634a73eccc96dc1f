#include "tools/ingot/Build.h"

#include "compiler/driver/Cache.h"
#include "compiler/driver/Link.h"
#include "compiler/inspect/probe/Prober.h"
#include "llvm/Support/FileSystem.h"

#include <unistd.h>

using namespace llvm;
using mlir::ModuleOp;

namespace ingot {

static Error compileAndLink(ModuleOp Module, const CompileOptions &Options,
                            StringRef Path) {
  std::optional<Prober> Watcher;
  if (Options.Probes)
    Watcher.emplace(Module, Options.For->traits().HostRepeatsAttention);
  auto Observe = [&](StringRef Stage) {
    if (Watcher)
      Watcher->observe(Stage);
  };
  if (Error Failed = lower(Module, Options, /*Last=*/"", Observe))
    return Failed;
  std::vector<std::string> Objects;
  if (Error Failed = emitObjects(Module, Options).moveInto(Objects))
    return Failed;
  if (Watcher)
    if (Error Failed =
            emitProbes(*Watcher, *Options.For).moveInto(Objects.emplace_back()))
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
  if (Error Foreign = Options.For->checkRunsHere())
    return Foreign;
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
