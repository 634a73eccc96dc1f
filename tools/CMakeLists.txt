find_package(CLI11 REQUIRED)

ingot_embed(starters models/starters images table text)
file(CONFIGURE OUTPUT Starters.inc CONTENT "@starters@" @ONLY)

add_executable(ingot ingot.cpp New.cpp Origin.cpp Report.cpp Request.cpp Samples.cpp Topo.cpp)
ingot_use_mlir(ingot)
target_link_libraries(ingot PRIVATE IngotFrontend IngotCompiler IngotRuntime CLI11::CLI11)
add_dependencies(ingot IngotRuntimeArchives)

add_executable(ingot-opt ingot-opt.cpp)
ingot_use_mlir(ingot-opt)
target_link_libraries(ingot-opt PRIVATE IngotCompiler)

add_subdirectory(benchmarks)
add_subdirectory(packaging)
