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
  JobTest.cpp
  CsvTest.cpp
  MemoryTest.cpp
  OrderTest.cpp
  PipelineTest.cpp
  ProgressTest.cpp
  ReaderTest.cpp
  ResumeTest.cpp
  SourceTest.cpp
  StepTest.cpp
  ToyRun.cpp
  TrainTest.cpp
  WeightsTest.cpp)
target_link_libraries(ingot-runtime-tests PRIVATE IngotRuntimeTestSupport)
gtest_discover_tests(ingot-runtime-tests TEST_PREFIX runtime. DISCOVERY_MODE PRE_TEST)

include(Cuda.cmake)
