# Only `tools/bench --products` builds this.
add_executable(product-timer EXCLUDE_FROM_ALL
  timer/CompiledProduct.cpp
  timer/LibraryProduct.cpp
  timer/Main.cpp
  ${PROJECT_SOURCE_DIR}/test/conformance/LoadedProgram.cpp)
ingot_use_mlir(product-timer)
target_link_libraries(product-timer PRIVATE IngotCompiler IngotEngine ${CMAKE_DL_LIBS})
