option(INGOT_FUZZ "Offer ingot-fuzz, which tools/fuzz builds and runs" OFF)

# Declared in any case, so that the linter knows how to compile it.
add_library(IngotFuzzTargets OBJECT EXCLUDE_FROM_ALL Targets.cpp)
target_include_directories(IngotFuzzTargets SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(IngotFuzzTargets PUBLIC IngotTrainer)
if(NOT INGOT_FUZZ)
  return()
endif()

# These are compiled again with instrumentation, and so take the place of the
# runtime's own objects.
set(parsers
  frontend/syntax/Diagnostics frontend/syntax/ExpressionParser frontend/syntax/Lexer
  frontend/syntax/Parser frontend/syntax/Source frontend/syntax/TokenCursor
  runtime/trainer/checkpoint/Checkpoint runtime/trainer/checkpoint/Migration
  runtime/trainer/checkpoint/RunFacts runtime/io/data/ArraySamples runtime/io/data/Exposure
  runtime/io/data/SampleTrace runtime/support/DataType)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.cpp")
foreach(folder formats images tables)
  file(GLOB sources ${PROJECT_SOURCE_DIR}/runtime/io/${folder}/*.cpp)
  list(APPEND parsers ${sources})
endforeach()
add_executable(ingot-fuzz EXCLUDE_FROM_ALL ${parsers})
set_target_properties(ingot-fuzz PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
set(checks -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr,function
           -fno-sanitize-recover=all)
target_compile_options(ingot-fuzz PRIVATE ${checks} -O0 -gline-tables-only)
target_link_options(ingot-fuzz PRIVATE ${checks})
target_link_libraries(ingot-fuzz PRIVATE IngotFuzzTargets LLVM)
