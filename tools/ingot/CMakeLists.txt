find_package(CLI11 REQUIRED)

ingot_embed(starters models/starters images table text)
file(CONFIGURE OUTPUT Starters.inc CONTENT "@starters@" @ONLY)

add_executable(ingot
  Build.cpp
  Main.cpp
  New.cpp
  Origin.cpp
  Report.cpp
  Request.cpp
  Samples.cpp
  TableProfile.cpp
  TableStarter.cpp
  Topo.cpp)
ingot_use_mlir(ingot)
target_link_libraries(ingot PRIVATE IngotInspect IngotTrainer CLI11::CLI11)
# It keeps ops that are made together side by side, which compiles a large model a
# quarter faster. The sanitizer brings an allocator of its own.
if(NOT INGOT_SANITIZE)
  find_library(INGOT_JEMALLOC jemalloc REQUIRED)
  target_link_libraries(ingot PRIVATE ${INGOT_JEMALLOC})
endif()
add_dependencies(ingot IngotRuntimeArchives)
