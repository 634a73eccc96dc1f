#include "runtime/job/MpiApi.h"

#include "runtime/support/Error.h"

#include <dlfcn.h>

namespace ingot::runtime {

MpiApi::MpiApi() {
  // Its plug-ins look for its symbols in the global scope.
  void *Library = ::dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
  if (!Library)
    throw Error("several replicas need Open MPI, which cannot be loaded: {}\n  "
                "install it (on Debian, openmpi-bin), or build with -D "
                "replicas=1",
                ::dlerror());
  auto Load = [&]<typename T>(T &Member, const char *Name) {
    Member = reinterpret_cast<T>(::dlsym(Library, Name));
    if (!Member)
      throw Error("libmpi.so.40 is not Open MPI's: it has no {}", Name);
  };
#define INGOT_LOAD(Member, Name) Load(Member, "MPI_" #Name);
  INGOT_MPI_CALLS(INGOT_LOAD)
#undef INGOT_LOAD
  Load(World, "ompi_mpi_comm_world");
  Load(NoInfo, "ompi_mpi_info_null");
  Load(Byte, "ompi_mpi_byte");
  Load(Float, "ompi_mpi_float");
  Load(Int64, "ompi_mpi_int64_t");
  Load(Sum, "ompi_mpi_op_sum");
}

} // namespace ingot::runtime
