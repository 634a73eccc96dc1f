add_subdirectory(ingot)
add_subdirectory(ingot-opt)
add_subdirectory(benchmarks)
add_subdirectory(packaging)
