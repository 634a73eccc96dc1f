#include "compiler/driver/Link.h"

#include "compiler/codegen/TemporaryFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"

using namespace llvm;

namespace ingot {

std::string getCompilerPath() {
  return sys::fs::getMainExecutable("", nullptr);
}

std::vector<std::string> getRuntimeArchives() {
  SmallString<128> Folder(getCompilerPath());
  sys::path::append(Folder, "../../lib/ingot/");
  sys::path::remove_dots(Folder, /*remove_dot_dot=*/true);
  std::vector<std::string> Archives;
  for (const char *Name : {INGOT_RUNTIME_ARCHIVES})
    Archives.push_back((Folder + "/" + Name).str());
  return Archives;
}

static Error cannotWrite(StringRef Path, const Twine &Cause) {
  return createStringError("cannot write '" + Path + "': " + Cause);
}

static Error runLinker(StringRef ObjectPath, StringRef Output) {
  std::vector<std::string> Archives = getRuntimeArchives();
  SmallVector<StringRef> Command{INGOT_LINK_COMMAND, "-o", Output, ObjectPath};
  for (const std::string &Archive : Archives) {
    if (!sys::fs::exists(Archive))
      return createStringError("the runtime is missing: there is no '" +
                               Archive + "'");
    Command.push_back(Archive);
  }
  std::string Failure;
  if (sys::ExecuteAndWait(Command.front(), Command, {}, {}, 0, 0, &Failure) ==
      0)
    return Error::success();
  return createStringError("linking with '" + Command.front() + "' failed" +
                           (Failure.empty() ? "" : ": " + Failure));
}

Error linkExecutable(StringRef Object, StringRef Path) {
  if (sys::fs::exists(Path) && !sys::fs::is_regular_file(Path))
    return cannotWrite(Path, "it exists and is not a regular file");

  TemporaryFile ObjectFile;
  if (Error Failed = ObjectFile.create("o", Object))
    return Failed;

  // The object's name is unique already.
  SmallString<128> Draft(Path);
  sys::path::remove_filename(Draft);
  sys::path::append(Draft, "." + sys::path::stem(ObjectFile.path()));
  if (std::error_code Failed;
      raw_fd_ostream(Draft, Failed).has_error() || Failed)
    return cannotWrite(Path, Failed.message());
  FileRemover RemoveDraft(Draft);
  sys::RemoveFileOnSignal(Draft);
  if (Error Failed = runLinker(ObjectFile.path(), Draft))
    return Failed;
  if (std::error_code Failed = sys::fs::rename(Draft, Path))
    return cannotWrite(Path, Failed.message());
  return Error::success();
}

} // namespace ingot
