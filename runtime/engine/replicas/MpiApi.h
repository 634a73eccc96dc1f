/// \file
/// Open MPI, loaded at run time so that a single replica does not need it.

#ifndef INGOT_RUNTIME_ENGINE_REPLICAS_MPIAPI_H
#define INGOT_RUNTIME_ENGINE_REPLICAS_MPIAPI_H

#include "runtime/support/SharedObject.h"

#define OMPI_SKIP_MPICXX
#include <mpi.h>

namespace ingot::runtime {

/// A call that fails ends the job with Open MPI's own message, so none returns
/// an error.
struct MpiApi : SharedObject {
  /// Throws, saying what to install, if the library is missing.
  MpiApi();

  INGOT_IMPORT(Abort, MPI_Abort);
  INGOT_IMPORT(CommDup, MPI_Comm_dup);
  INGOT_IMPORT(CommRank, MPI_Comm_rank);
  INGOT_IMPORT(CommSize, MPI_Comm_size);
  INGOT_IMPORT(CommSplitType, MPI_Comm_split_type);
  INGOT_IMPORT(Finalize, MPI_Finalize);
  INGOT_IMPORT(Iallgather, MPI_Iallgather);
  INGOT_IMPORT(Iallreduce, MPI_Iallreduce);
  INGOT_IMPORT(Ialltoall, MPI_Ialltoall);
  INGOT_IMPORT(Ibcast, MPI_Ibcast);
  INGOT_IMPORT(InitThread, MPI_Init_thread);
  INGOT_IMPORT(Iprobe, MPI_Iprobe);
  INGOT_IMPORT(Irecv, MPI_Irecv);
  INGOT_IMPORT(Ireduce, MPI_Ireduce);
  INGOT_IMPORT(Isend, MPI_Isend);
  INGOT_IMPORT(Issend, MPI_Issend);
  INGOT_IMPORT(Recv, MPI_Recv);
  INGOT_IMPORT(RequestFree, MPI_Request_free);
  INGOT_IMPORT(Test, MPI_Test);
  INGOT_IMPORT(TypeCommit, MPI_Type_commit);
  INGOT_IMPORT(TypeContiguous, MPI_Type_contiguous);
  INGOT_IMPORT(TypeCreateResized, MPI_Type_create_resized);
  INGOT_IMPORT(TypeFree, MPI_Type_free);

  MPI_Comm World = resolveAs<MPI_Comm>("ompi_mpi_comm_world");
  MPI_Info NoInfo = resolveAs<MPI_Info>("ompi_mpi_info_null");
  MPI_Datatype Byte = resolveAs<MPI_Datatype>("ompi_mpi_byte");
  MPI_Datatype Float = resolveAs<MPI_Datatype>("ompi_mpi_float");
  MPI_Datatype Int64 = resolveAs<MPI_Datatype>("ompi_mpi_int64_t");
  MPI_Op Sum = resolveAs<MPI_Op>("ompi_mpi_op_sum");

  /// Also moves all other requests along.
  bool isDone(MPI_Request &Request) const {
    int Done = 0;
    Test(&Request, &Done, MPI_STATUS_IGNORE);
    return Done != 0;
  }
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_ENGINE_REPLICAS_MPIAPI_H
