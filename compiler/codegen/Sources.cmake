ingot_tablegen(codegen/Passes.td codegen/Passes.h.inc -gen-pass-decls -name=Codegen)
list(APPEND sources
  codegen/Arithmetic.cpp
  codegen/Backend.cpp
  codegen/Code.cpp
  codegen/ColumnSkeleton.cpp
  codegen/EmitKernels.cpp
  codegen/Emitter.cpp
  codegen/Functions.cpp
  codegen/Guard.cpp
  codegen/Index.cpp
  codegen/MapSkeleton.cpp
  codegen/MergedKernel.cpp
  codegen/Patches.cpp
  codegen/Phases.cpp
  codegen/Products.cpp
  codegen/Random.cpp
  codegen/RowSkeleton.cpp
  codegen/Runs.cpp
  codegen/ScatterSkeleton.cpp
  codegen/Scores.cpp
  codegen/Skeletons.cpp
  codegen/TemporaryFile.cpp
  codegen/ToLLVM.cpp)
