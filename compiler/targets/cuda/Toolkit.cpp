#include "compiler/targets/cuda/Toolkit.h"

#include "compiler/codegen/TemporaryFile.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace ingot::cuda {

static std::vector<std::string> listRoots() {
  for (const char *Variable : {"CUDA_HOME", "CUDA_PATH"})
    if (std::string Root = sys::Process::GetEnv(Variable).value_or("");
        !Root.empty())
      return {Root};
  std::vector<std::string> Roots;
  SmallString<128> Real;
  if (ErrorOr<std::string> Ptxas = sys::findProgramByName("ptxas");
      Ptxas && !sys::fs::real_path(*Ptxas, Real))
    Roots.emplace_back(sys::path::parent_path(sys::path::parent_path(Real)));
  Roots.emplace_back("/usr/local/cuda");
  return Roots;
}

Expected<Toolkit> Toolkit::find() {
  std::vector<std::string> Roots = listRoots();
  for (const std::string &Root : Roots) {
    // The second is where Debian's package puts it.
    for (const char *Folder :
         {"/nvvm/libdevice", "/lib/nvidia-cuda-toolkit/libdevice"}) {
      Toolkit Found{Root + "/bin/ptxas", Root + Folder + "/libdevice.10.bc"};
      if (sys::fs::can_execute(Found.Ptxas) && sys::fs::exists(Found.Libdevice))
        return Found;
    }
  }
  return createStringError(
      "the CUDA target needs ptxas and libdevice, which are not in '" +
      join(Roots, "' or '") +
      "'; install the CUDA toolkit, or set CUDA_HOME to it");
}

/// It checks its flags before it prints its version.
bool Toolkit::knows(unsigned Chip) const {
  return sys::ExecuteAndWait(
             Ptxas, {Ptxas, "--gpu-name", "sm_" + utostr(Chip), "--version"},
             std::nullopt, {"", "", ""}) == 0;
}

Expected<std::vector<std::string>>
Toolkit::assemble(StringRef Ptx, ArrayRef<unsigned> Chips) const {
  TemporaryFile Input;
  std::vector<TemporaryFile> Outputs(Chips.size());
  Error Failed = Input.create("ptx", Ptx);
  for (TemporaryFile &Output : Outputs)
    Failed = joinErrors(std::move(Failed), Output.create("cubin", ""));
  if (Failed)
    return Failed;

  SmallVector<sys::ProcessInfo, 4> Runs;
  for (auto [Chip, Output] : zip_equal(Chips, Outputs))
    Runs.push_back(
        sys::ExecuteNoWait(Ptxas,
                           {Ptxas, "--gpu-name", "sm_" + utostr(Chip),
                            Input.path(), "-o", Output.path()},
                           std::nullopt));
  // All must end before an error removes their files.
  SmallVector<bool> Succeeded = map_to_vector(Runs, [](sys::ProcessInfo Run) {
    return Run.Pid != sys::ProcessInfo::InvalidPid &&
           sys::Wait(Run, std::nullopt).ReturnCode == 0;
  });

  std::vector<std::string> Cubins;
  for (auto [Chip, Output, IsDone] : zip_equal(Chips, Outputs, Succeeded)) {
    if (!IsDone) {
      // ptxas does not say so when the disk is full.
      if (Error Full = TemporaryFile().create("cubin", (Ptx + Ptx).str()))
        return Full;
      return createStringError("'" + Ptxas + "' cannot assemble for sm_" +
                               utostr(Chip) +
                               "; it may be older than that chip");
    }
    ErrorOr<std::unique_ptr<MemoryBuffer>> Cubin =
        MemoryBuffer::getFile(Output.path());
    if (!Cubin)
      return createFileError(Output.path(), Cubin.getError());
    Cubins.push_back((*Cubin)->getBuffer().str());
  }
  return Cubins;
}

} // namespace ingot::cuda
