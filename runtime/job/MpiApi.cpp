#include "runtime/job/MpiApi.h"

#include "runtime/support/SharedObject.h"

namespace ingot::runtime {

static constexpr std::string_view Missing =
    "several replicas need Open MPI, which cannot be loaded; install it (on "
    "Debian, openmpi-bin), or build with -D replicas=1";

MpiApi::MpiApi() {
  // Its plug-ins look for its symbols in the global scope.
  SharedObject Library(SharedObject::require("libmpi.so.40", Missing,
                                             SharedObject::Scope::Global),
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
