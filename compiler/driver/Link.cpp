#include "compiler/driver/Link.h"

#include "compiler/codegen/TemporaryFile.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/TargetParser/Host.h"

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

static Error cannotWrite(StringRef Path, const Twine &Cause) {
  return createStringError("cannot write '" + Path + "': " + Cause);
}

static Error runLinker(ArrayRef<StringRef> Objects, const std::string &Runtime,
                       StringRef Output) {
  std::string Script = Runtime + "/link";
  std::vector<std::string> Archives = listArchives(Runtime);
  SmallVector<StringRef> Command{Script, "-o", Output};
  append_range(Command, Objects);
  append_range(Command, Archives);
  std::string Failure;
  if (sys::ExecuteAndWait(Command.front(), Command, {}, {}, 0, 0, &Failure) ==
      0)
    return Error::success();
  return createStringError("linking with '" + Command.front() + "' failed" +
                           (Failure.empty() ? "" : ": " + Failure));
}

/// Has \p Write fill a new file beside \p Path, which then takes its place.
static Error replaceExecutable(StringRef Path,
                               function_ref<Error(StringRef Draft)> Write) {
  if (sys::fs::exists(Path) && !sys::fs::is_regular_file(Path))
    return cannotWrite(Path, "it exists and is not a regular file");
  // createUniqueFile() would also replace a '%' in the folder's name.
  SmallString<128> Name, Draft(Path);
  sys::fs::createUniquePath(".ingot-%%%%%%%%%%%%", Name,
                            /*MakeAbsolute=*/false);
  sys::path::remove_filename(Draft);
  sys::path::append(Draft, Name);
  int Descriptor = -1;
  if (std::error_code Failed =
          sys::fs::openFileForWrite(Draft, Descriptor, sys::fs::CD_CreateNew,
                                    sys::fs::OF_None, sys::fs::all_all))
    return cannotWrite(Path, Failed.message());
  ::close(Descriptor);
  FileRemover RemoveDraft(Draft);
  sys::RemoveFileOnSignal(Draft);
  if (Error Failed = Write(Draft))
    return Failed;
  if (std::error_code Failed = sys::fs::rename(Draft, Path))
    return cannotWrite(Path, Failed.message());
  return Error::success();
}

Error copyExecutable(StringRef From, StringRef Path) {
  return replaceExecutable(Path, [&](StringRef Draft) {
    std::error_code Failed = sys::fs::copy_file(From, Draft);
    return Failed ? cannotWrite(Path, Failed.message()) : Error::success();
  });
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
  return replaceExecutable(Path, [&](StringRef Draft) {
    return runLinker(Inputs, *Runtime, Draft);
  });
}

} // namespace ingot
