ingot_tablegen(targets/cuda/Passes.td targets/cuda/Passes.h.inc -gen-pass-decls -name=Cuda)
list(APPEND sources
  targets/cuda/Attention.cpp
  targets/cuda/CheckAttention.cpp
  targets/cuda/Chips.cpp
  targets/cuda/CudaTarget.cpp
  targets/cuda/FlashLoop.cpp
  targets/cuda/FmaAttention.cpp
  targets/cuda/FmaLoop.cpp
  targets/cuda/Fragments.cpp
  targets/cuda/FuseHorizontally.cpp
  targets/cuda/Gelu.cpp
  targets/cuda/Gemms.cpp
  targets/cuda/HorizontalGroups.cpp
  targets/cuda/Intrinsics.cpp
  targets/cuda/MergeLaunches.cpp
  targets/cuda/Merges.cpp
  targets/cuda/PackAttention.cpp
  targets/cuda/PadMatmuls.cpp
  targets/cuda/Ptx.cpp
  targets/cuda/SelectAttention.cpp
  targets/cuda/SelectConvolutions.cpp
  targets/cuda/SelectGemms.cpp
  targets/cuda/SettleConvolutions.cpp
  targets/cuda/Substitutes.cpp
  targets/cuda/ToNVVM.cpp
  targets/cuda/Toolkit.cpp)
