include(GoogleTest)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

# These take far longer to optimize than to run.
add_compile_options(-O0)

add_library(IngotRuntimeTestSupport OBJECT Files.cpp Programs.cpp)
target_link_libraries(IngotRuntimeTestSupport PUBLIC
  IngotRuntime GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json ZLIB::ZLIB)

add_executable(ingot-runtime-tests
  AllocationTest.cpp
  CpuTest.cpp
  MemoryTest.cpp
  OrderTest.cpp
  PipelineTest.cpp
  ProgressTest.cpp
  ReaderTest.cpp
  ResumeTest.cpp
  StepTest.cpp
  ToyRun.cpp
  TrainTest.cpp
  WeightsTest.cpp)
target_link_libraries(ingot-runtime-tests PRIVATE IngotRuntimeTestSupport)
gtest_discover_tests(ingot-runtime-tests TEST_PREFIX runtime. DISCOVERY_MODE PRE_TEST)

# The check is that this compiles.
if(CUDAToolkit_FOUND)
  add_library(IngotCudaApiCheck OBJECT CudaApiCheck.cpp)
  target_include_directories(IngotCudaApiCheck SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()

add_executable(ingot-cuda-device-tests CudaDeviceTest.cpp CudaProductTest.cpp Simulated.cpp)
target_link_libraries(ingot-cuda-device-tests PRIVATE IngotRuntimeTestSupport)
set_property(SOURCE CudaDeviceTest.cpp PROPERTY COMPILE_DEFINITIONS
  INGOT_STUB_DRIVER="${CUDAToolkit_LIBRARY_DIR}/stubs/libcuda.so")
add_dependencies(ingot-cuda-device-tests cuda-simulator)
add_test(NAME runtime.cuda
  COMMAND ${PROJECT_SOURCE_DIR}/test/cuda-sim $<TARGET_FILE:ingot-cuda-device-tests>)
set_tests_properties(runtime.cuda PROPERTIES
  ENVIRONMENT INGOT_BUILD=${PROJECT_BINARY_DIR} SKIP_RETURN_CODE 77)
