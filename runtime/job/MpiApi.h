/// \file
/// Open MPI, loaded at run time so that a single replica does not need it.

#ifndef INGOT_RUNTIME_JOB_MPIAPI_H
#define INGOT_RUNTIME_JOB_MPIAPI_H

#define OMPI_SKIP_MPICXX
#include <mpi.h>

#define INGOT_MPI_CALLS(X)                                                     \
  X(Abort, Abort)                                                              \
  X(CommDup, Comm_dup)                                                         \
  X(CommRank, Comm_rank)                                                       \
  X(CommSize, Comm_size)                                                       \
  X(CommSplitType, Comm_split_type)                                            \
  X(Finalize, Finalize)                                                        \
  X(Iallgather, Iallgather)                                                    \
  X(Iallreduce, Iallreduce)                                                    \
  X(Ialltoall, Ialltoall)                                                      \
  X(Ibcast, Ibcast)                                                            \
  X(InitThread, Init_thread)                                                   \
  X(Iprobe, Iprobe)                                                            \
  X(Irecv, Irecv)                                                              \
  X(Ireduce, Ireduce)                                                          \
  X(Isend, Isend)                                                              \
  X(Issend, Issend)                                                            \
  X(Recv, Recv)                                                                \
  X(RequestFree, Request_free)                                                 \
  X(Test, Test)                                                                \
  X(TypeCommit, Type_commit)                                                   \
  X(TypeContiguous, Type_contiguous)                                           \
  X(TypeCreateResized, Type_create_resized)                                    \
  X(TypeFree, Type_free)

namespace ingot::runtime {

/// A call that fails ends the job with Open MPI's own message, so none returns
/// an error.
struct MpiApi {
  /// Throws, saying what to install, if the library is missing. It stays
  /// loaded.
  MpiApi();

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a name.
#define INGOT_DECLARE(Member, Name) decltype(&MPI_##Name) Member = nullptr;
  INGOT_MPI_CALLS(INGOT_DECLARE)
#undef INGOT_DECLARE

  MPI_Comm World = nullptr;
  MPI_Info NoInfo = nullptr;
  MPI_Datatype Byte = nullptr;
  MPI_Datatype Float = nullptr;
  MPI_Datatype Int64 = nullptr;
  MPI_Op Sum = nullptr;

  /// Also moves all other requests along.
  bool isDone(MPI_Request &Request) const {
    int Done = 0;
    Test(&Request, &Done, MPI_STATUS_IGNORE);
    return Done != 0;
  }
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_JOB_MPIAPI_H
