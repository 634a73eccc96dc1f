# The suite knows no target: each executable adds one definition of Target.h.
add_library(IngotConformance OBJECT
  DerivativeTest.cpp
  ElementwiseTest.cpp
  Graph.cpp
  Harness.cpp
  ProductTest.cpp
  RandomGraph.cpp
  RandomGraphTest.cpp
  ReductionTest.cpp
  ShapeTest.cpp
  Tolerance.cpp
  ToleranceTest.cpp)
ingot_use_mlir(IngotConformance)
target_link_libraries(IngotConformance PUBLIC
  IngotCompiler IngotReference IngotRuntime GTest::gmock)

add_executable(conformance-cpu CpuTarget.cpp)
ingot_use_mlir(conformance-cpu)
target_link_libraries(conformance-cpu PRIVATE IngotConformance GTest::gtest_main)

# In two halves, so that ctest can run them side by side.
add_test(NAME conformance-cpu-ops COMMAND conformance-cpu --gtest_filter=-Seeds/*)
add_test(NAME conformance-cpu-graphs COMMAND conformance-cpu --gtest_filter=Seeds/*)
