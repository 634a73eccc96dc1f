#include "compiler/driver/Cache.h"

#include "compiler/codegen/cuda/Toolkit.h"
#include "compiler/driver/Link.h"
#include "compiler/driver/Pipeline.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace ingot {

static std::string computeKey(mlir::ModuleOp Module,
                              const CompileOptions &Options) {
  std::string Facts;
  raw_string_ostream Out(Facts);
  // Locations are part of the executable: its errors cite them.
  Module->print(Out,
                mlir::OpPrintingFlags().enableDebugInfo().assumeVerified());
  cpu::Processor Target = chooseProcessor(Options);
  Out << Options.Fuse << Target.VectorBits << Target.Tuning
      << join(Target.Features, ",");
  interleaveComma(Options.Chips, Out);
  interleaveComma(Options.Disabled, Out);
  Out << ';' << Options.From << Options.Probes << Options.Origin;
  std::vector<std::string> Tools = getRuntimeArchives();
  Tools.push_back(getCompilerPath());
  if (std::optional<cuda::Toolkit> Toolkit =
          expectedToOptional(cuda::Toolkit::find());
      Toolkit && !Options.Chips.empty())
    Tools.push_back(Toolkit->Ptxas);
  for (const std::string &Tool : Tools)
    if (sys::fs::file_status Status; !sys::fs::status(Tool, Status))
      Out << Tool << Status.getSize() << Status.getLastModificationTime();
  return toHex(BLAKE3::hash<16>(arrayRefFromStringRef(Facts)),
               /*LowerCase=*/true);
}

static std::string getFolder() {
  SmallString<128> Path(sys::Process::GetEnv("INGOT_CACHE").value_or(""));
  if (Path.empty() && sys::path::cache_directory(Path))
    sys::path::append(Path, "ingot");
  sys::path::append(Path, "executables");
  return std::string(Path);
}

static std::string getPath(mlir::ModuleOp Module,
                           const CompileOptions &Options) {
  // pruneCache() removes only files whose names start with this prefix.
  return getFolder() + "/llvmcache-" + computeKey(Module, Options);
}

Expected<std::string> findCachePath(mlir::ModuleOp Module,
                                    const CompileOptions &Options) {
  std::string Folder = getFolder();
  if (std::error_code Failed = sys::fs::create_directories(Folder))
    return createStringError(
        "cannot create the cache '" + Folder + "': " + Failed.message() +
        "; set INGOT_CACHE to a folder that you can write");
  pruneCache(Folder, CachePruningPolicy());
  return getPath(Module, Options);
}

std::optional<std::string> findCached(mlir::ModuleOp Module,
                                      const CompileOptions &Options) {
  std::string Path = getPath(Module, Options);
  return sys::fs::can_execute(Path) ? std::optional(Path) : std::nullopt;
}

} // namespace ingot
