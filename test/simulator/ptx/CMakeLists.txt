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
  Memory.cpp
  Module.cpp
  Numbers.cpp
  Statement.cpp)
# Whole models run on it, and each instruction must round on its own.
target_compile_options(IngotPtx PRIVATE -O2 -ffp-contract=off -fno-math-errno)
