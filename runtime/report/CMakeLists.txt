add_custom_command(
  OUTPUT event.pb.cc event.pb.h
  COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR} --cpp_out=${PROJECT_BINARY_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/event.proto
  DEPENDS event.proto)
add_library(IngotEvents OBJECT event.pb.cc)
target_compile_options(IngotEvents PRIVATE -w)
add_dependencies(IngotRuntime IngotEvents)

target_sources(IngotRuntime PRIVATE
  $<TARGET_OBJECTS:IngotEvents>
  EventLog.cpp
  MetricsLog.cpp
  Progress.cpp)
