ingot_tablegen(targets/cpu/Passes.td targets/cpu/Passes.h.inc -gen-pass-decls -name=Cpu)
list(APPEND sources
  targets/cpu/Attention.cpp
  targets/cpu/Blocks.cpp
  targets/cpu/Costs.cpp
  targets/cpu/CpuTarget.cpp
  targets/cpu/Function.cpp
  targets/cpu/Loops.cpp
  targets/cpu/Matmul.cpp
  targets/cpu/Object.cpp
  targets/cpu/Operand.cpp
  targets/cpu/Processor.cpp
  targets/cpu/SpreadRows.cpp
  targets/cpu/Templates.cpp
  targets/cpu/Tiles.cpp
  targets/cpu/ToLLVM.cpp)
