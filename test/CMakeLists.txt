find_package(GTest REQUIRED)
# Debian's own Python is the one that sees Debian's NumPy.
find_program(INGOT_PYTHON python3 HINTS /usr/bin REQUIRED)

add_subdirectory(runtime)
add_subdirectory(reference)
add_subdirectory(simulator)
add_subdirectory(conformance)

foreach(suite dialects frontend compiler driver models cuda)
  add_test(NAME lit-${suite}
    COMMAND ${INGOT_PYTHON} ${LLVM_TOOLS_BINARY_DIR}/lit -sv --no-progress-bar
            -Dbuild=${PROJECT_BINARY_DIR} -Dllvm_tools=${LLVM_TOOLS_BINARY_DIR}
            -Dpython=${INGOT_PYTHON} -Dcuda_tools=${CUDAToolkit_BIN_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/${suite})
endforeach()
if(NOT CUDAToolkit_FOUND)
  set_tests_properties(lit-cuda PROPERTIES DISABLED ON)
endif()
