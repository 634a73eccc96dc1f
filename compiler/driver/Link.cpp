#include "compiler/driver/Link.h"

#include "compiler/codegen/TemporaryFile.h"
#include "compiler/driver/Output.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"

#include <array>
#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

using namespace llvm;

namespace ingot {

std::string getCompilerPath() {
  // LLVM's getMainExecutable() loses the folder if the file has been replaced.
  std::error_code Unknown;
  return std::filesystem::read_symlink("/proc/self/exe", Unknown);
}

static std::string getRuntimeFolder() {
  SmallString<128> Folder(getCompilerPath());
  sys::path::append(Folder, "../../lib/ingot/");
  sys::path::remove_dots(Folder, /*remove_dot_dot=*/true);
  return std::string(Folder);
}

static std::vector<std::string> listArchives(StringRef Folder) {
  std::vector<std::string> Archives;
  for (const char *Name : {INGOT_RUNTIME_ARCHIVES})
    Archives.push_back((Folder + "/" + Name).str());
  return Archives;
}

std::vector<std::string> getRuntimeArchives() {
  return listArchives(getRuntimeFolder());
}

std::string findParquetFolder() {
  SmallString<128> Folder(getRuntimeFolder());
  sys::path::append(Folder, "parquet");
  return sys::fs::is_directory(Folder) ? std::string(Folder) : "";
}

static Expected<std::string> findHostRuntime() {
  for (const std::string &Archive : getRuntimeArchives())
    if (!sys::fs::exists(Archive))
      return createStringError("the runtime is missing: there is no '" +
                               Archive + "'");
  return getRuntimeFolder();
}

static sys::TimePoint<> getModificationTime(const Twine &Path) {
  sys::fs::file_status Status;
  return sys::fs::status(Path, Status) ? sys::TimePoint<>()
                                       : Status.getLastModificationTime();
}

/// What `tools/cross` makes.
static Expected<std::string> findForeignRuntime(Triple::ArchType Architecture) {
  std::string Name = Architecture == Triple::aarch64 ? "aarch64" : "x86_64";
  std::string Folder = getRuntimeFolder() + "/" + Name + "-linux-gnu";
  auto Refuse = [&](StringRef Fault) {
    return createStringError("the runtime for " + Name + " in '" + Folder +
                             "' " + Fault +
                             "; run tools/cross in Ingot's source folder");
  };
  if (!all_of(listArchives(Folder),
              [](StringRef Path) { return sys::fs::exists(Path); }))
    return Refuse("is missing");
  // An older runtime would ignore the parts of a program that it does not know.
  if (getModificationTime(Folder + "/abi.a") <
      getModificationTime(getRuntimeFolder() + "/abi.a"))
    return Refuse("is older than the compiler");
  return Folder;
}

/// The folder of the runtime for \p Object's architecture.
static Expected<std::string> findRuntime(StringRef Object) {
  auto Parsed = object::ObjectFile::createObjectFile({Object, "model"});
  if (!Parsed)
    return Parsed.takeError();
  Triple::ArchType Architecture = (*Parsed)->getArch();
  return Architecture == Triple(sys::getProcessTriple()).getArch()
             ? findHostRuntime()
             : findForeignRuntime(Architecture);
}

/// The executable's bytes. They come through a pipe, since the linker maps a
/// file that it writes, and dies of a bus error if the disk is full.
static Expected<SmallString<0>> runLinker(ArrayRef<StringRef> Objects,
                                          const std::string &Runtime) {
  std::string Script = Runtime + "/link";
  std::vector<std::string> Archives = listArchives(Runtime);
  SmallVector<StringRef> Command{Script, "-o", "-"};
  append_range(Command, Objects);
  append_range(Command, Archives);
  auto Refuse = [&](const std::string &Cause) {
    return createStringError("linking with '" + Script + "' failed" +
                             (Cause.empty() ? "" : ": " + Cause));
  };

  std::array<int, 2> Pipe{};
  if (::pipe2(Pipe.data(), O_CLOEXEC) != 0)
    return Refuse(errnoAsErrorCode().message());
  std::string Inlet = "/proc/self/fd/" + std::to_string(Pipe[1]), Failure;
  sys::ProcessInfo Linker = sys::ExecuteNoWait(
      Script, Command, {}, {std::nullopt, Inlet, std::nullopt}, 0, &Failure);
  ::close(Pipe[1]);
  SmallString<0> Bytes;
  Error Unread = sys::fs::readNativeFileToEOF(Pipe[0], Bytes);
  ::close(Pipe[0]);
  if (Unread)
    return Refuse(toString(std::move(Unread)));
  if (Linker.Pid == sys::ProcessInfo::InvalidPid ||
      sys::Wait(Linker, std::nullopt, &Failure).ReturnCode != 0)
    return Refuse(Failure);
  return Bytes;
}

Error copyExecutable(StringRef From, StringRef Path) {
  auto Bytes = MemoryBuffer::getFile(From);
  if (!Bytes)
    return createFileError(From, Bytes.getError());
  return writeExecutable(Path, (*Bytes)->getBuffer());
}

Error linkExecutable(ArrayRef<std::string> Objects, StringRef Path) {
  Expected<std::string> Runtime = findRuntime(Objects.front());
  if (!Runtime)
    return Runtime.takeError();

  std::vector<TemporaryFile> Files(Objects.size());
  SmallVector<StringRef> Inputs;
  for (auto [File, Object] : zip_equal(Files, Objects)) {
    if (Error Failed = File.create("o", Object))
      return Failed;
    Inputs.push_back(File.path());
  }
  Expected<SmallString<0>> Bytes = runLinker(Inputs, *Runtime);
  return Bytes ? writeExecutable(Path, *Bytes) : Bytes.takeError();
}

} // namespace ingot
