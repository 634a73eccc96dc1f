set(Protobuf_USE_STATIC_LIBS ON)
find_package(Protobuf REQUIRED)

add_custom_command(
  OUTPUT abi/program.pb.cc abi/program.pb.h
  COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR} --cpp_out=${PROJECT_BINARY_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/abi/program.proto
  DEPENDS abi/program.proto)

# All that the compiler shares with the runtime.
add_library(IngotAbi STATIC abi/program.pb.cc)
target_compile_options(IngotAbi PRIVATE -w)
target_link_libraries(IngotAbi PUBLIC protobuf::libprotobuf-lite)
