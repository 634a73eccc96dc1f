ingot_tablegen(codegen/cuda/Passes.td codegen/cuda/Passes.h.inc -gen-pass-decls -name=Cuda)
list(APPEND sources
  codegen/cuda/Gemms.cpp
  codegen/cuda/Ptx.cpp
  codegen/cuda/ToNVVM.cpp
  codegen/cuda/Toolkit.cpp)
