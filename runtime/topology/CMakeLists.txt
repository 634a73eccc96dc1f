# Only hwloc's header is needed: the library is loaded at run time.
find_path(INGOT_HWLOC_INCLUDE_DIR hwloc.h REQUIRED)
target_include_directories(IngotRuntime SYSTEM PRIVATE ${INGOT_HWLOC_INCLUDE_DIR})

target_sources(IngotRuntime PRIVATE
  Advice.cpp
  Bandwidth.cpp
  GpuMap.cpp
  Processors.cpp
  Report.cpp)
