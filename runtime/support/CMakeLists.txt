find_path(INGOT_FMT_INCLUDE_DIR fmt/format-inl.h REQUIRED)

add_library(IngotSupport STATIC
  Cores.cpp
  DataType.cpp
  File.cpp
  Format.cpp
  Hash.cpp
  HostLimits.cpp
  Library.cpp
  LostPages.cpp
  SharedObject.cpp
  StopSignals.cpp
  Tensors.cpp
  Text.cpp
  Trace.cpp)
target_include_directories(IngotSupport SYSTEM PUBLIC ${INGOT_FMT_INCLUDE_DIR})
target_link_libraries(IngotSupport PUBLIC IngotAbi Threads::Threads ${CMAKE_DL_LIBS})
target_precompile_headers(IngotSupport PRIVATE
  <algorithm> <chrono> <filesystem> <functional> <map> <memory> <optional> <span> <thread>
  <vector> <fmt/format.h> [["runtime/abi/program.pb.h"]])

# NVTX 3 is only headers. Without them, ranges are compiled out.
find_path(INGOT_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(INGOT_NVTX_INCLUDE_DIR)
  set_source_files_properties(Trace.cpp PROPERTIES
    COMPILE_DEFINITIONS INGOT_HAS_NVTX
    COMPILE_OPTIONS "-idirafter;${INGOT_NVTX_INCLUDE_DIR}")
endif()
