add_library(IngotPtx STATIC
  Access.cpp
  Bitwise.cpp
  Comparison.cpp
  Control.cpp
  Conversion.cpp
  Declaration.cpp
  Float.cpp
  Integer.cpp
  Kernel.cpp
  Launch.cpp
  Lexer.cpp
  Matrix.cpp
  Memory.cpp
  Module.cpp
  Numbers.cpp
  Statement.cpp)
# Whole models run on it, and each instruction must round on its own.
target_compile_options(IngotPtx PRIVATE -O2 -ffp-contract=off -fno-math-errno)
target_precompile_headers(IngotPtx PRIVATE ${standard_headers})

add_executable(ptx-test InstructionTest.cpp LaunchTest.cpp MatrixTest.cpp)
target_compile_options(ptx-test PRIVATE -O0)
target_link_libraries(ptx-test PRIVATE IngotPtx GTest::gtest_main)
add_test(NAME ptx COMMAND ptx-test)
