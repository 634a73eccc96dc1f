set(generated ${PROJECT_BINARY_DIR}/runtime/abi/probes.pb)
add_custom_command(
  OUTPUT ${generated}.cc ${generated}.h
  COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR} --cpp_out=${PROJECT_BINARY_DIR}
          ${PROJECT_SOURCE_DIR}/runtime/abi/probes.proto
  DEPENDS ../abi/probes.proto ../abi/program.proto)
add_custom_target(IngotProbesProto DEPENDS ${generated}.cc)
add_dependencies(IngotAbi IngotProbesProto)
target_sources(IngotAbi PRIVATE ${generated}.cc)

target_sources(IngotRuntime PRIVATE
  Diagnosis.cpp
  FindNan.cpp
  Range.cpp
  Replay.cpp
  Trail.cpp)
