option(INGOT_FUZZ "Offer ingot-fuzz, which tools/fuzz builds and runs" OFF)

# Declared in any case, so that the linter knows how to compile it.
add_library(IngotFuzzTargets OBJECT EXCLUDE_FROM_ALL Targets.cpp)
target_include_directories(IngotFuzzTargets SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(IngotFuzzTargets PUBLIC IngotRuntime)
if(NOT INGOT_FUZZ)
  return()
endif()

# These are compiled again with instrumentation, and so take the place of the
# runtime's own objects.
set(parsers
  frontend/syntax/Diagnostics frontend/syntax/ExpressionParser frontend/syntax/Lexer
  frontend/syntax/Parser frontend/syntax/Source frontend/syntax/TokenCursor
  runtime/checkpoint/Checkpoint runtime/checkpoint/Migration runtime/checkpoint/RunFacts
  runtime/checkpoint/Safetensors
  runtime/data/Array runtime/data/ArraySamples runtime/data/Chars runtime/data/CsvHeader
  runtime/data/CsvNumber runtime/data/CsvText runtime/data/DataFile runtime/data/Idx
  runtime/data/Jpeg runtime/data/Npy runtime/data/Picture runtime/data/Png
  runtime/data/Resample runtime/data/Table runtime/data/Tokens runtime/data/Utf8
  runtime/support/DataType)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.cpp")
add_executable(ingot-fuzz EXCLUDE_FROM_ALL ${parsers})
set_target_properties(ingot-fuzz PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
set(checks -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr,function
           -fno-sanitize-recover=all)
target_compile_options(ingot-fuzz PRIVATE ${checks} -O0 -gline-tables-only)
target_link_options(ingot-fuzz PRIVATE ${checks})
target_link_libraries(ingot-fuzz PRIVATE IngotFuzzTargets LLVM)
