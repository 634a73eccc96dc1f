ingot_tablegen(codegen/cpu/Passes.td codegen/cpu/Passes.h.inc -gen-pass-decls -name=Cpu)
list(APPEND sources
  codegen/cpu/Attention.cpp
  codegen/cpu/Blocks.cpp
  codegen/cpu/Function.cpp
  codegen/cpu/Loops.cpp
  codegen/cpu/Object.cpp
  codegen/cpu/Operand.cpp
  codegen/cpu/Processor.cpp
  codegen/cpu/Product.cpp
  codegen/cpu/Templates.cpp
  codegen/cpu/Tiles.cpp
  codegen/cpu/ToLLVM.cpp)
