#include "compiler/driver/Output.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <unistd.h>

using namespace llvm;

namespace ingot {

static Error cannotWrite(StringRef Path, const Twine &Cause) {
  return createStringError("cannot write '" + Path + "': " + Cause);
}

Error finishStream(raw_fd_ostream &Stream, const Twine &Name) {
  Stream.flush();
  std::error_code Failed = Stream.error();
  Stream.clear_error();
  if (!Failed)
    return Error::success();
  return createStringError("cannot write " + Name + ": " + Failed.message());
}

/// Has \p Print fill a new file beside \p Path, which then takes its place.
static Error replaceFile(StringRef Path, unsigned Mode, Printer Print) {
  // createUniqueFile() would also replace a '%' in the folder's name.
  SmallString<128> Name, Draft(Path);
  sys::fs::createUniquePath(".ingot-%%%%%%%%%%%%", Name,
                            /*MakeAbsolute=*/false);
  sys::path::remove_filename(Draft);
  sys::path::append(Draft, Name);
  int Descriptor = -1;
  if (std::error_code Failed = sys::fs::openFileForWrite(
          Draft, Descriptor, sys::fs::CD_CreateNew, sys::fs::OF_None, Mode))
    return cannotWrite(Path, Failed.message());
  FileRemover RemoveDraft(Draft);
  sys::RemoveFileOnSignal(Draft);
  raw_fd_ostream Out(Descriptor, /*shouldClose=*/true);
  Print(Out);
  if (Error Failed = finishStream(Out, "'" + Path + "'"))
    return Failed;
  // A network file system may not tell of a full disk before this.
  if (::fsync(Descriptor) != 0 && errno != EINVAL)
    return cannotWrite(Path, errnoAsErrorCode().message());
  Out.close();
  if (Error Failed = finishStream(Out, "'" + Path + "'"))
    return Failed;
  if (std::error_code Failed = sys::fs::rename(Draft, Path))
    return cannotWrite(Path, Failed.message());
  return Error::success();
}

static bool isSpecial(StringRef Path) {
  return sys::fs::exists(Path) && !sys::fs::is_regular_file(Path);
}

Error writeOutput(StringRef Path, Printer Print) {
  if (Path != "-" && !isSpecial(Path)) {
    // Through a link, such as /dev/stdout, the file behind it is meant.
    SmallString<128> Target;
    bool IsLink =
        sys::fs::is_symlink_file(Path) && !sys::fs::real_path(Path, Target);
    return replaceFile(IsLink ? Target.str() : Path,
                       sys::fs::all_read | sys::fs::all_write, Print);
  }
  std::error_code Failed;
  raw_fd_ostream Out(Path, Failed);
  if (Failed)
    return cannotWrite(Path, Failed.message());
  Print(Out);
  return finishStream(Out, "'" + Path + "'");
}

Error writeExecutable(StringRef Path, StringRef Bytes) {
  if (isSpecial(Path))
    return cannotWrite(Path, "it exists and is not a regular file");
  return replaceFile(Path, sys::fs::all_all,
                     [&](raw_ostream &Out) { Out << Bytes; });
}

} // namespace ingot
