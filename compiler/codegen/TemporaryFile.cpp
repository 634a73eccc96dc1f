#include "compiler/codegen/TemporaryFile.h"

#include "llvm/Support/Signals.h"

using namespace llvm;

Error ingot::TemporaryFile::create(StringRef Extension, StringRef Contents) {
  int Descriptor = 0;
  if (std::error_code Failed =
          sys::fs::createTemporaryFile("ingot", Extension, Descriptor, Path))
    return createStringError("cannot create a temporary file: " +
                             Failed.message());
  Remover.setFile(Path);
  sys::RemoveFileOnSignal(Path);
  raw_fd_ostream Stream(Descriptor, /*shouldClose=*/true);
  Stream << Contents;
  Stream.close();
  std::error_code Failed = Stream.error();
  Stream.clear_error();
  return Failed ? createFileError(Path, Failed) : Error::success();
}
