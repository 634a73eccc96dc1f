ingot_tablegen(codegen/cuda/Passes.td codegen/cuda/Passes.h.inc -gen-pass-decls -name=Cuda)
list(APPEND sources
  codegen/cuda/Attention.cpp
  codegen/cuda/FmaAttention.cpp
  codegen/cuda/FmaSweep.cpp
  codegen/cuda/Fragments.cpp
  codegen/cuda/Gemms.cpp
  codegen/cuda/Intrinsics.cpp
  codegen/cuda/Ptx.cpp
  codegen/cuda/Substitutes.cpp
  codegen/cuda/Sweep.cpp
  codegen/cuda/ToNVVM.cpp
  codegen/cuda/Toolkit.cpp)
