# Five libraries, each of which may use only those before it: see "Folders" in
# docs/architecture.md. They are linked into every compiled model, so all else
# that they use is header-only, an archive, or loaded when a run needs it.

set(Protobuf_USE_STATIC_LIBS ON)
find_package(Protobuf REQUIRED)
find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)

# The libraries of file formats, each before those that it uses.
set(INGOT_IO_ARCHIVES "")
foreach(name bz2 expat gif jpeg lzma minizip png16 stb utf8proc webpdemux webp z zstd)
  find_library(INGOT_ARCHIVE_${name} lib${name}.a REQUIRED)
  list(APPEND INGOT_IO_ARCHIVES ${INGOT_ARCHIVE_${name}})
endforeach()
set(INGOT_IO_ARCHIVES ${INGOT_IO_ARCHIVES} PARENT_SCOPE)

add_custom_command(
  OUTPUT abi/program.pb.cc abi/program.pb.h abi/probes.pb.cc abi/probes.pb.h
  COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR} --cpp_out=${PROJECT_BINARY_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/abi/program.proto
          ${CMAKE_CURRENT_SOURCE_DIR}/abi/probes.proto
  DEPENDS abi/program.proto abi/probes.proto)

configure_file(abi/Version.h.in abi/Version.h @ONLY)

# All that the compiler shares with the runtime.
add_library(IngotAbi STATIC abi/program.pb.cc abi/probes.pb.cc)
target_compile_options(IngotAbi PRIVATE -w)
target_link_libraries(IngotAbi PUBLIC protobuf::libprotobuf-lite)

add_compile_options(-O2 -ffunction-sections -fdata-sections)

# ingot_runtime_library(NAME SOURCES...) reuses the headers that IngotSupport precompiles.
function(ingot_runtime_library name)
  add_library(${name} STATIC ${ARGN})
  target_link_libraries(${name} PUBLIC IngotSupport)
  target_precompile_headers(${name} REUSE_FROM IngotSupport)
endfunction()

add_subdirectory(support)
add_subdirectory(engine)
add_subdirectory(io)
add_subdirectory(trainer)
