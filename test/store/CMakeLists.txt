add_executable(ingot-store-client Client.cpp)
target_link_libraries(ingot-store-client PRIVATE IngotIo)

add_test(NAME store COMMAND ${INGOT_PYTHON} -B -m store
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/test)
set_tests_properties(store PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 COST 100
  ENVIRONMENT INGOT_BUILD=${PROJECT_BINARY_DIR})
