#include "runtime/job/MpiApi.h"

#include "runtime/support/SharedObject.h"

#include <dlfcn.h>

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

MpiApi::MpiApi() {
  // Its plug-ins look for its symbols in the global scope.
  SharedObject Library(
      SharedObject::require(MpiLibrary, Missing, SharedObject::Scope::Global),
      "Open MPI");
#define INGOT_LOAD(Member, Name) Library.bind(Member, "MPI_" #Name);
  INGOT_MPI_CALLS(INGOT_LOAD)
#undef INGOT_LOAD
  Library.bind(World, "ompi_mpi_comm_world");
  Library.bind(NoInfo, "ompi_mpi_info_null");
  Library.bind(Byte, "ompi_mpi_byte");
  Library.bind(Float, "ompi_mpi_float");
  Library.bind(Int64, "ompi_mpi_int64_t");
  Library.bind(Sum, "ompi_mpi_op_sum");
}

} // namespace ingot::runtime
