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

Expected<std::string> findCachePath(mlir::ModuleOp Module,
                                    const CompileOptions &Options) {
  SmallString<128> Path(sys::Process::GetEnv("INGOT_CACHE").value_or(""));
  if (Path.empty() && sys::path::cache_directory(Path))
    sys::path::append(Path, "ingot");
  sys::path::append(Path, "executables");
  if (std::error_code Failed = sys::fs::create_directories(Path))
    return createStringError(
        "cannot create the cache '" + Path + "': " + Failed.message() +
        "; set INGOT_CACHE to a folder that you can write");
  // It removes only files whose names start with this prefix.
  pruneCache(Path, CachePruningPolicy());
  sys::path::append(Path, "llvmcache-" + computeKey(Module, Options));
  return std::string(Path);
}

} // namespace ingot
