find_package(GTest REQUIRED)
# Debian's own Python is the one that sees Debian's NumPy.
find_program(INGOT_PYTHON python3 HINTS /usr/bin REQUIRED)

# A test under the simulator, which reports as skipped where that is not built.
function(add_simulated_test name algorithms)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/test/cuda-sim ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "INGOT_BUILD=${PROJECT_BINARY_DIR};INGOT_SIM_ALGORITHMS=${algorithms}")
endfunction()

add_subdirectory(runtime)
add_subdirectory(reference)
add_subdirectory(simulator)
add_subdirectory(conformance)
add_subdirectory(fuzz)
add_subdirectory(store)

set(lit ${INGOT_PYTHON} ${LLVM_TOOLS_BINARY_DIR}/lit -sv --no-progress-bar
        -Dbuild=${PROJECT_BINARY_DIR} -Dllvm_tools=${LLVM_TOOLS_BINARY_DIR}
        -Dpython=${INGOT_PYTHON} -Dcuda_tools=${CUDAToolkit_BIN_DIR}
        -Dsanitize=${INGOT_SANITIZE})
# Every folder that holds lit tests is a suite, so that none can be left out.
file(GLOB_RECURSE suites RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.test *.mlir)
list(TRANSFORM suites REPLACE "/.*" "")
list(REMOVE_DUPLICATES suites)
list(REMOVE_ITEM suites cuda)
foreach(suite ${suites})
  add_test(NAME lit-${suite} COMMAND ${lit} ${CMAKE_CURRENT_SOURCE_DIR}/${suite})
endforeach()
# tools/setup installs it. The suite's first run has Debian's version 4.
set(open_mpi_5 ${PROJECT_SOURCE_DIR}/build/openmpi5)
add_test(NAME lit-replicas-mpi5
  COMMAND sh -c "test -x \"$0\" || exit 77; exec \"$@\"" ${open_mpi_5}/bin/mpirun
          ${lit} -Dopen_mpi_5=${open_mpi_5} ${CMAKE_CURRENT_SOURCE_DIR}/replicas)
# The two runs share their tests' folders.
set_tests_properties(lit-replicas-mpi5 PROPERTIES SKIP_RETURN_CODE 77 DEPENDS lit-replicas)
add_simulated_test(lit-cuda all ${lit} ${CMAKE_CURRENT_SOURCE_DIR}/cuda)

# The longest start first, and those that mostly wait, so that no core is idle at the end.
set_tests_properties(lit-cuda lit-replicas lit-replicas-mpi5 PROPERTIES COST 100)

# The checkpoints' tests preload it.
add_library(mishaps MODULE checkpoints/Inputs/Mishaps.cpp)
target_compile_options(mishaps PRIVATE -fno-sanitize=all)
target_link_options(mishaps PRIVATE -fno-sanitize=all)
set_target_properties(mishaps PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The layout's tests link it in place of the trainer.
add_library(IngotEngineMain STATIC layout/Inputs/EngineMain.cpp)
target_link_libraries(IngotEngineMain PRIVATE IngotEngine)

# The test of plugins builds this from an installed prefix. Here the linter learns how.
add_library(IngotPluginSource OBJECT EXCLUDE_FROM_ALL install/Inputs/Softsign.cpp)
ingot_use_mlir(IngotPluginSource)
