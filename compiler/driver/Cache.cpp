#include "compiler/driver/Cache.h"

#include "compiler/driver/Link.h"
#include "runtime/abi/CacheFolder.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace ingot {

static std::string computeKey(mlir::ModuleOp Module,
                              const CompileOptions &Options) {
  std::string Facts;
  raw_string_ostream Out(Facts);
  // Locations are part of the executable: its errors cite them.
  Module->print(Out,
                mlir::OpPrintingFlags().enableDebugInfo().assumeVerified());
  Options.For->printIdentity(Out);
  interleaveComma(Options.Disabled, Out);
  Out << ';' << Options.From << Options.Probes << Options.Origin
      << findParquetFolder();
  std::vector<std::string> Tools = getRuntimeArchives();
  Tools.push_back(getCompilerPath());
  for (const std::string &Tool : Tools)
    if (sys::fs::file_status Status; !sys::fs::status(Tool, Status))
      Out << Tool << Status.getSize() << Status.getLastModificationTime();
  return toHex(BLAKE3::hash<16>(arrayRefFromStringRef(Facts)),
               /*LowerCase=*/true);
}

static std::string getPath(const std::string &Folder, mlir::ModuleOp Module,
                           const CompileOptions &Options) {
  // pruneCache() removes only files whose names start with this prefix.
  return Folder + "/llvmcache-" + computeKey(Module, Options);
}

static std::optional<std::string> findFolder() {
  return abi::findCacheFolder("executables");
}

Expected<std::string> findCachePath(mlir::ModuleOp Module,
                                    const CompileOptions &Options) {
  std::optional<std::string> Folder = findFolder();
  if (!Folder)
    return createStringError(abi::NoCacheFolder);
  if (std::error_code Failed = sys::fs::create_directories(*Folder))
    return createStringError(
        "cannot create the cache '" + *Folder + "': " + Failed.message() +
        "; set INGOT_CACHE to a folder that you can write");
  pruneCache(*Folder, CachePruningPolicy());
  return getPath(*Folder, Module, Options);
}

std::optional<std::string> findCached(mlir::ModuleOp Module,
                                      const CompileOptions &Options) {
  std::optional<std::string> Folder = findFolder();
  if (!Folder)
    return std::nullopt;
  std::string Path = getPath(*Folder, Module, Options);
  return sys::fs::can_execute(Path) ? std::optional(Path) : std::nullopt;
}

} // namespace ingot
