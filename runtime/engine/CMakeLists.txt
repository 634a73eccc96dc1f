# The thin runtime: it runs a program's steps on devices, and knows no file format.
ingot_runtime_library(IngotEngine
  Devices.cpp
  core/Communicator.cpp
  core/Executor.cpp
  core/Program.cpp
  core/Shortage.cpp
  core/Step.cpp
  core/Unrolling.cpp
  core/Verifier.cpp
  cpu/Affinity.cpp
  cpu/Ceiling.cpp
  cpu/CpuDevice.cpp
  cpu/Footprint.cpp
  cpu/Pages.cpp
  cpu/Processor.cpp
  cpu/ThreadPool.cpp
  cpu/Waiters.cpp
  cuda/Blas.cpp
  cuda/Ceiling.cpp
  cuda/Collectives.cpp
  cuda/Convolution.cpp
  cuda/CudaDevice.cpp
  cuda/CudaList.cpp
  cuda/Dnn.cpp
  cuda/Driver.cpp
  cuda/Gemm.cpp
  cuda/Kernels.cpp
  cuda/Marks.cpp
  cuda/Memory.cpp
  cuda/Nccl.cpp
  cuda/Pinned.cpp
  cuda/Placement.cpp
  cuda/SideStreams.cpp
  cuda/Watchdog.cpp
  replicas/Binding.cpp
  replicas/CoreShare.cpp
  replicas/Launcher.cpp
  replicas/Minder.cpp
  replicas/MpiApi.cpp
  replicas/MpiJob.cpp
  replicas/Starter.cpp
  replicas/Transfers.cpp
  topology/Advice.cpp
  topology/GpuMap.cpp
  topology/Processors.cpp
  topology/Report.cpp)

# Only the headers of hwloc and Open MPI are needed: they are loaded at run time.
find_path(INGOT_HWLOC_INCLUDE_DIR hwloc.h REQUIRED)
find_path(INGOT_MPI_INCLUDE_DIR mpi.h REQUIRED
  HINTS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openmpi/include)
target_include_directories(IngotEngine SYSTEM PRIVATE
  ${INGOT_HWLOC_INCLUDE_DIR} ${INGOT_MPI_INCLUDE_DIR})
