find_package(GTest REQUIRED)
# Debian's own Python is the one that sees Debian's NumPy.
find_program(INGOT_PYTHON python3 HINTS /usr/bin REQUIRED)

add_subdirectory(runtime)
add_subdirectory(reference)
add_subdirectory(simulator)
add_subdirectory(conformance)

foreach(suite dialects frontend compiler driver models)
  add_test(NAME lit-${suite}
    COMMAND ${INGOT_PYTHON} ${LLVM_TOOLS_BINARY_DIR}/lit -sv --no-progress-bar
            -Dbuild=${PROJECT_BINARY_DIR} -Dllvm_tools=${LLVM_TOOLS_BINARY_DIR}
            -Dpython=${INGOT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${suite})
endforeach()
