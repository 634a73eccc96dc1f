#include "compiler/codegen/TemporaryFile.h"

#include "llvm/Support/Signals.h"

using namespace llvm;

Error ingot::TemporaryFile::create(StringRef Extension, StringRef Contents) {
  StringRef Advice = "; TMPDIR chooses the folder for such files";
  int Descriptor = 0;
  if (std::error_code Failed =
          sys::fs::createTemporaryFile("ingot", Extension, Descriptor, Path))
    return createStringError(
        "cannot create a temporary file: " + Failed.message() + Advice);
  Remover.setFile(Path);
  sys::RemoveFileOnSignal(Path);
  raw_fd_ostream Stream(Descriptor, /*shouldClose=*/true);
  Stream << Contents;
  Stream.close();
  std::error_code Failed = Stream.error();
  Stream.clear_error();
  if (!Failed)
    return Error::success();
  return createStringError("cannot write '" + Path + "': " + Failed.message() +
                           Advice);
}
