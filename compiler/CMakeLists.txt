ingot_tablegen(autodiff/Passes.td autodiff/Passes.h.inc -gen-pass-decls -name=Autodiff)
ingot_tablegen(training/Passes.td training/Passes.h.inc -gen-pass-decls -name=Training)
ingot_tablegen(graph/Passes.td graph/Passes.h.inc -gen-pass-decls -name=Graph)
ingot_tablegen(planning/Passes.td planning/Passes.h.inc -gen-pass-decls -name=Planning)
ingot_tablegen(codegen/Passes.td codegen/Passes.h.inc -gen-pass-decls -name=Codegen)
ingot_tablegen(codegen/cpu/Passes.td codegen/cpu/Passes.h.inc -gen-pass-decls -name=Cpu)
ingot_tablegen(codegen/cuda/Passes.td codegen/cuda/Passes.h.inc -gen-pass-decls -name=Cuda)
include(budget/Sources.cmake)
include(precision/Sources.cmake)
add_custom_target(IngotPassHeaders DEPENDS ${INGOT_GENERATED})

add_library(IngotCompiler STATIC
  ${sources}
  analysis/ArenaPacking.cpp
  analysis/Dag.cpp
  analysis/FusionGroups.cpp
  analysis/Placement.cpp
  analysis/Saved.cpp
  analysis/Views.cpp
  autodiff/Autodiff.cpp
  autodiff/CompositeRules.cpp
  autodiff/ElementwiseRules.cpp
  autodiff/LinearRules.cpp
  autodiff/WindowRules.cpp
  codegen/Arithmetic.cpp
  codegen/Backend.cpp
  codegen/Code.cpp
  codegen/EmitKernels.cpp
  codegen/Emitter.cpp
  codegen/Functions.cpp
  codegen/Index.cpp
  codegen/MapSkeleton.cpp
  codegen/Patches.cpp
  codegen/Random.cpp
  codegen/ReductionSkeletons.cpp
  codegen/ScatterSkeleton.cpp
  codegen/Skeletons.cpp
  codegen/TemporaryFile.cpp
  codegen/ToLLVM.cpp
  codegen/cpu/Attention.cpp
  codegen/cpu/Blocks.cpp
  codegen/cpu/Function.cpp
  codegen/cpu/Loops.cpp
  codegen/cpu/Object.cpp
  codegen/cpu/Processor.cpp
  codegen/cpu/Product.cpp
  codegen/cpu/Templates.cpp
  codegen/cpu/Tiles.cpp
  codegen/cpu/ToLLVM.cpp
  codegen/cuda/Gemms.cpp
  codegen/cuda/Ptx.cpp
  codegen/cuda/ToNVVM.cpp
  codegen/cuda/Toolkit.cpp
  driver/Cache.cpp
  driver/Commands.cpp
  driver/Compile.cpp
  driver/Emit.cpp
  driver/Link.cpp
  driver/Pipeline.cpp
  driver/Program.cpp
  graph/ChunkLoss.cpp
  graph/Convolutions.cpp
  graph/Decompose.cpp
  graph/ExpandAttention.cpp
  graph/Gelu.cpp
  graph/RowRegion.cpp
  graph/SelectConvolutions.cpp
  graph/SelectGemms.cpp
  graph/Simplify.cpp
  graph/SplitReductions.cpp
  planning/BucketCollectives.cpp
  planning/Fuse.cpp
  planning/Fusions.cpp
  planning/OrderWrites.cpp
  planning/Outline.cpp
  planning/PlanMemory.cpp
  planning/Recompute.cpp
  planning/Schedule.cpp
  planning/VerifyPlan.cpp
  training/Accumulate.cpp
  training/AllReduce.cpp
  training/LossScale.cpp
  training/Shard.cpp
  training/StageCollectives.cpp
  training/Stages.cpp)
add_dependencies(IngotCompiler IngotPassHeaders)
ingot_use_mlir(IngotCompiler)
target_link_libraries(IngotCompiler PUBLIC IngotDialects PRIVATE IngotAbi)

# What a model is linked with, gathered where the compiler looks for it.
find_library(INGOT_ZLIB_ARCHIVE libz.a REQUIRED)
set(folder ${PROJECT_BINARY_DIR}/lib/ingot)
set(main $<TARGET_FILE:IngotRuntimeMain>)
set(runtime $<TARGET_FILE:IngotRuntime>)
set(abi $<TARGET_FILE:IngotAbi>)
set(protobuf ${Protobuf_LITE_LIBRARY_RELEASE})
set(jpeg ${INGOT_JPEG_ARCHIVE})
set(png ${INGOT_PNG_ARCHIVE})
set(utf8proc ${INGOT_UTF8PROC_ARCHIVE})
set(zlib ${INGOT_ZLIB_ARCHIVE})
set(expat ${INGOT_EXPAT_ARCHIVE})
foreach(part main runtime abi protobuf jpeg png utf8proc zlib expat)
  add_custom_command(OUTPUT ${folder}/${part}.a
    COMMAND ${CMAKE_COMMAND} -E copy ${${part}} ${folder}/${part}.a
    DEPENDS ${${part}})
  list(APPEND archives ${part}.a)
endforeach()
list(TRANSFORM archives PREPEND ${folder}/ OUTPUT_VARIABLE paths)
add_custom_target(IngotRuntimeArchives DEPENDS ${paths})

# Only the C library stays shared, so an executable can go where Ingot is not.
set(command ${CMAKE_CXX_COMPILER} -fuse-ld=lld -static-libstdc++ -static-libgcc -pthread
            -Wl,--gc-sections ${INGOT_SANITIZER_FLAGS})
list(JOIN command "\",\"" command)
list(JOIN archives "\",\"" archives)
set_property(SOURCE driver/Link.cpp PROPERTY COMPILE_DEFINITIONS
  INGOT_LINK_COMMAND="${command}" INGOT_RUNTIME_ARCHIVES="${archives}")
