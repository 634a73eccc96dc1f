# The check is that these compile. A toolkit may lack the last three headers.
if(CUDAToolkit_FOUND)
  add_library(IngotCudaApiCheck OBJECT CudaApiCheck.cpp)
  target_include_directories(IngotCudaApiCheck SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  foreach(library Nccl Nvml)
    string(TOLOWER ${library}.h header)
    string(TOUPPER INGOT_${library}_INCLUDE_DIR folder)
    find_path(${folder} ${header} HINTS ${CUDAToolkit_INCLUDE_DIRS})
    if(${folder})
      target_include_directories(IngotCudaApiCheck SYSTEM PRIVATE ${${folder}})
    else()
      message(STATUS "No ${header}: its declarations go unchecked; see ${folder}")
    endif()
    target_sources(IngotCudaApiCheck PRIVATE Cuda${library}Check.cpp)
  endforeach()
  find_path(INGOT_CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  if(INGOT_CUDNN_INCLUDE_DIR)
    target_include_directories(IngotCudaApiCheck SYSTEM PRIVATE ${INGOT_CUDNN_INCLUDE_DIR})
  endif()
  target_sources(IngotCudaApiCheck PRIVATE CudaDnnCheck.cpp)
endif()

add_executable(ingot-cuda-device-tests
  CudaCollectiveTest.cpp
  CudaConvolutionTest.cpp
  CudaDeviceTest.cpp
  CudaJob.cpp
  CudaNcclTest.cpp
  CudaGemmTest.cpp
  CudaTopologyTest.cpp
  Simulated.cpp)
use_test_support(ingot-cuda-device-tests)
set_property(SOURCE CudaDeviceTest.cpp PROPERTY COMPILE_DEFINITIONS
  INGOT_STUB_DRIVER="${CUDAToolkit_LIBRARY_DIR}/stubs/libcuda.so")
set_property(SOURCE CudaTopologyTest.cpp PROPERTY COMPILE_DEFINITIONS
  INGOT_MACHINES="${PROJECT_SOURCE_DIR}/test/simulator/machines/")
add_dependencies(ingot-cuda-device-tests cuda-simulator)
add_simulated_test(runtime.cuda all $<TARGET_FILE:ingot-cuda-device-tests>)
