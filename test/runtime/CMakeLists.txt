include(GoogleTest)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

# These take far longer to optimize than to run.
add_compile_options(-O0)

add_library(IngotRuntimeTestSupport OBJECT Files.cpp Programs.cpp)
target_link_libraries(IngotRuntimeTestSupport PUBLIC
  IngotTrainer GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_precompile_headers(IngotRuntimeTestSupport PRIVATE
  <filesystem> <thread> <fmt/format.h> <gmock/gmock.h> <nlohmann/json.hpp>
  <google/protobuf/generated_message_util.h> <google/protobuf/repeated_field.h>)

function(use_test_support target)
  target_link_libraries(${target} PRIVATE IngotRuntimeTestSupport)
  # An executable would otherwise get -fPIE, which the precompiled header lacks.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -fPIC)
  target_precompile_headers(${target} REUSE_FROM IngotRuntimeTestSupport)
endfunction()

add_executable(ingot-runtime-tests
  AllocationTest.cpp
  CodingTest.cpp
  CpuTest.cpp
  HoldoutTest.cpp
  JobTest.cpp
  CsvTest.cpp
  MemoryTest.cpp
  OrderTest.cpp
  PipelineTest.cpp
  ProfileTest.cpp
  ProgressTest.cpp
  ReaderTest.cpp
  ResumeTest.cpp
  SourceTest.cpp
  StepTest.cpp
  ToyRun.cpp
  TrainTest.cpp
  WeightsTest.cpp)
use_test_support(ingot-runtime-tests)
gtest_discover_tests(ingot-runtime-tests TEST_PREFIX runtime. DISCOVERY_MODE PRE_TEST)

include(Cuda.cmake)
