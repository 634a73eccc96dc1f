target_sources(IngotRuntime PRIVATE
  Blas.cpp
  Ceiling.cpp
  Collectives.cpp
  Convolution.cpp
  CudaDevice.cpp
  CudaList.cpp
  Dnn.cpp
  Driver.cpp
  Kernels.cpp
  Marks.cpp
  Memory.cpp
  Nccl.cpp
  Placement.cpp
  Product.cpp
  Watchdog.cpp)
