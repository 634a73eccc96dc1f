target_sources(IngotRuntime PRIVATE
  Blas.cpp
  Collectives.cpp
  CudaDevice.cpp
  CudaList.cpp
  Driver.cpp
  Kernels.cpp
  Library.cpp
  Memory.cpp
  Nccl.cpp
  Placement.cpp
  Product.cpp
  Watchdog.cpp)
