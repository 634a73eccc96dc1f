add_library(IngotReference STATIC
  Composites.cpp
  Elementwise.cpp
  Interpreter.cpp
  Primitives.cpp
  Tensor.cpp
  Windows.cpp)
ingot_use_mlir(IngotReference)
target_link_libraries(IngotReference PUBLIC IngotDialects)

add_executable(reference-test InterpreterTest.cpp)
ingot_use_mlir(reference-test)
target_link_libraries(reference-test PRIVATE IngotReference GTest::gmock GTest::gtest_main)
add_test(NAME reference COMMAND reference-test)
