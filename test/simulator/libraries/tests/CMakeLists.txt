include(GoogleTest)

set(ptx ${CMAKE_CURRENT_SOURCE_DIR}/Kernels.ptx)
set(embedded ${ptx})
foreach(chip 80 90)
  set(cubin ${CMAKE_CURRENT_BINARY_DIR}/Kernels${chip}.cubin)
  add_custom_command(OUTPUT ${cubin} DEPENDS ${ptx}
    COMMAND ${CUDAToolkit_BIN_DIR}/ptxas -arch=sm_${chip} ${ptx} -o ${cubin})
  list(APPEND embedded ${cubin})
endforeach()
# The C compiler's driver assembles it, so the project needs no third language.
add_custom_command(OUTPUT Embedded.o DEPENDS Embedded.S ${embedded}
  COMMAND ${CMAKE_C_COMPILER} -I${CMAKE_CURRENT_SOURCE_DIR} -I${CMAKE_CURRENT_BINARY_DIR}
          -c ${CMAKE_CURRENT_SOURCE_DIR}/Embedded.S -o Embedded.o)

set(tests ingot-stand-in-tests)
add_executable(${tests} BlasTest.cpp DeviceTest.cpp Embedded.o Fixture.cpp StreamTest.cpp)
# These take far longer to optimize than to run.
target_compile_options(${tests} PRIVATE -O0)
target_precompile_headers(${tests} PRIVATE <gmock/gmock.h> ${standard_headers})
# An RPATH, unlike a RUNPATH, beats real libraries on LD_LIBRARY_PATH.
target_link_options(${tests} PRIVATE LINKER:--disable-new-dtags)
target_link_libraries(${tests} PRIVATE IngotSimDriver IngotSimBlas GTest::gmock GTest::gtest_main)
if(TARGET IngotSimDnn)
  target_sources(${tests} PRIVATE DnnTest.cpp)
  target_link_libraries(${tests} PRIVATE IngotSimDnn)
endif()
gtest_discover_tests(${tests} TEST_PREFIX simulator. DISCOVERY_MODE PRE_TEST)

add_test(NAME simulator.real-descriptors COMMAND ${tests} --gtest_filter=Blas.*:Dnn.*)
set_tests_properties(simulator.real-descriptors PROPERTIES ENVIRONMENT INGOT_SIM_REAL_DESCRIPTORS=1)

add_test(NAME simulator.script
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-script ${PROJECT_SOURCE_DIR}/test/cuda-sim
          ${PROJECT_BINARY_DIR} $<TARGET_FILE:${tests}>)
