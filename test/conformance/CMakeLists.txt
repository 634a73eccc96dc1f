set(Protobuf_USE_STATIC_LIBS ON)
find_package(Protobuf REQUIRED)

add_custom_command(
  OUTPUT recording.pb.cc recording.pb.h
  COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR} --cpp_out=${PROJECT_BINARY_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/recording.proto
  DEPENDS recording.proto)
set_source_files_properties(recording.pb.cc PROPERTIES COMPILE_OPTIONS -w)

# What it takes to judge a result, with no MLIR.
add_library(IngotConformanceJudge STATIC Tolerance.cpp recording.pb.cc)
target_link_libraries(IngotConformanceJudge PUBLIC IngotEngine)

# The suite knows no target: each executable adds one definition of Target.h.
add_library(IngotConformance OBJECT
  AttentionTest.cpp
  DerivativeTest.cpp
  ElementwiseTest.cpp
  Graph.cpp
  HalfAttentionTest.cpp
  Harness.cpp
  LaunchTest.cpp
  LibraryConvTest.cpp
  LibraryMatmulTest.cpp
  LoadedProgram.cpp
  LossTest.cpp
  OrderTest.cpp
  PrecisionTest.cpp
  MatmulTest.cpp
  RandomGraph.cpp
  RandomGraphTest.cpp
  Recorder.cpp
  ReductionTest.cpp
  RoundedMathTest.cpp
  ShapeTest.cpp
  ToleranceTest.cpp
  WindowTest.cpp)
ingot_use_mlir(IngotConformance)
target_link_libraries(IngotConformance PUBLIC
  IngotCompiler IngotConformanceJudge IngotReference GTest::gmock)

add_executable(conformance-cpu CpuTarget.cpp)
ingot_use_mlir(conformance-cpu)
target_link_libraries(conformance-cpu PRIVATE IngotConformance GTest::gtest_main)

# In two halves, so that ctest can run them side by side.
add_test(NAME conformance-cpu-ops COMMAND conformance-cpu --gtest_filter=-Seeds/*)
add_test(NAME conformance-cpu-graphs COMMAND conformance-cpu --gtest_filter=Seeds/*)

add_executable(conformance-cuda CudaTarget.cpp)
ingot_use_mlir(conformance-cuda)
target_link_libraries(conformance-cuda PRIVATE IngotConformance GTest::gtest_main)

# It goes to other machines, so only the C library stays shared.
add_executable(conformance-replay Replay.cpp)
target_link_libraries(conformance-replay PRIVATE IngotConformanceJudge)
target_link_options(conformance-replay PRIVATE
  ${INGOT_STATIC_CXX_FLAGS} -Wl,--gc-sections,--as-needed)

# The derivative rules are only interpreted, so one target is enough for them.
set(suite $<TARGET_FILE:conformance-cuda>)
add_simulated_test(conformance-cuda-ops all ${suite} --gtest_filter=-Seeds/*:Rules/*)
add_simulated_test(conformance-cuda-graphs all ${suite} --gtest_filter=Seeds/*)
add_simulated_test(conformance-cuda-plain plain ${suite}
  --gtest_filter=Matmul.*-Matmul.SizesAroundTiles)
add_simulated_test(conformance-cuda-hungry hungry ${suite} --gtest_filter=Conv.*)
add_simulated_test(conformance-cuda-refused late ${suite}
  --gtest_filter=Matmul.*:Conv.*-Matmul.SizesAroundTiles)
add_simulated_test(conformance-replay all
  ${CMAKE_CURRENT_SOURCE_DIR}/replay-test.sh ${suite} $<TARGET_FILE:conformance-replay>)
set_tests_properties(conformance-cpu-ops conformance-cuda-ops conformance-cuda-graphs
  conformance-cuda-refused PROPERTIES COST 50)
