#include "runtime/engine/replicas/MpiApi.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

static constexpr const char *MpiLibrary = "libmpi.so.40";

#ifdef __SANITIZE_ADDRESS__
/// Open MPI leaks, on threads of its own and in plug-ins that it then unloads,
/// where no suppression can name them. So replicas are not checked for leaks.
extern "C" int __lsan_is_turned_off() {
  return ::dlopen(MpiLibrary, RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}
#endif

namespace ingot::runtime {

static constexpr std::string_view Missing =
    "several replicas need Open MPI, which cannot be loaded; install it (on "
    "Debian, openmpi-bin), or build with -D replicas=1";

/// Both versions have one file name, and a process that another version's
/// mpirun has started cannot join its job. That of version 5 says where its own
/// is.
static std::string findLibrary() {
  if (const char *Folder = std::getenv("OMPI_LIBDIR_LOC"))
    if (auto Own = std::filesystem::path(Folder) / MpiLibrary; exists(Own))
      return Own;
  return MpiLibrary;
}

// Its plug-ins look for its symbols in the global scope.
MpiApi::MpiApi()
    : SharedObject(require(findLibrary(), Missing, Scope::Global), "Open MPI") {
}

} // namespace ingot::runtime
