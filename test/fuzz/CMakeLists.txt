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
  runtime/trainer/checkpoint/RunFacts runtime/io/data/ArraySamples
  runtime/io/formats/Array runtime/io/formats/Chars runtime/io/formats/CsvHeader
  runtime/io/formats/CsvNumber runtime/io/formats/CsvText runtime/io/formats/DataFile
  runtime/io/formats/Idx runtime/io/formats/Jpeg runtime/io/formats/Npy
  runtime/io/formats/Picture runtime/io/formats/Png runtime/io/formats/Resample
  runtime/io/formats/Safetensors runtime/io/formats/Table runtime/io/formats/Tokens
  runtime/io/formats/Utf8 runtime/support/DataType)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.cpp")
add_executable(ingot-fuzz EXCLUDE_FROM_ALL ${parsers})
set_target_properties(ingot-fuzz PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
set(checks -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr,function
           -fno-sanitize-recover=all)
target_compile_options(ingot-fuzz PRIVATE ${checks} -O0 -gline-tables-only)
target_link_options(ingot-fuzz PRIVATE ${checks})
target_link_libraries(ingot-fuzz PRIVATE IngotFuzzTargets LLVM)
