include(GoogleTest)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

add_executable(ingot-runtime-tests
  AllocationTest.cpp
  CpuTest.cpp
  Files.cpp
  OrderTest.cpp
  PipelineTest.cpp
  Programs.cpp
  ProgressTest.cpp
  ReaderTest.cpp
  ResumeTest.cpp
  ToyRun.cpp
  TrainTest.cpp
  WeightsTest.cpp)
# These take far longer to optimize than to run.
target_compile_options(ingot-runtime-tests PRIVATE -O0)
target_link_libraries(ingot-runtime-tests PRIVATE
  IngotRuntime GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json ZLIB::ZLIB)
gtest_discover_tests(ingot-runtime-tests TEST_PREFIX runtime. DISCOVERY_MODE PRE_TEST)

# The check is that this compiles.
if(CUDAToolkit_FOUND)
  add_library(IngotCudaApiCheck OBJECT CudaApiCheck.cpp)
  target_include_directories(IngotCudaApiCheck SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
