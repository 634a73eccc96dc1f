set(Protobuf_USE_STATIC_LIBS ON)
find_package(Protobuf REQUIRED)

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

find_package(Threads REQUIRED)
find_path(INGOT_FMT_INCLUDE_DIR fmt/format-inl.h REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
set(ZLIB_USE_STATIC_LIBS ON)
find_package(ZLIB REQUIRED)
find_library(INGOT_JPEG_ARCHIVE libjpeg.a REQUIRED)
find_library(INGOT_PNG_ARCHIVE libpng16.a REQUIRED)
find_library(INGOT_UTF8PROC_ARCHIVE libutf8proc.a REQUIRED)

# Linked into every compiled model, so all else that it uses is header-only
# or an archive.
add_library(IngotRuntime STATIC
  checkpoint/Checkpoint.cpp
  checkpoint/FolderLock.cpp
  checkpoint/Forward.cpp
  checkpoint/History.cpp
  checkpoint/Migration.cpp
  checkpoint/RunFacts.cpp
  checkpoint/RunFolder.cpp
  checkpoint/RunOwner.cpp
  checkpoint/Safetensors.cpp
  checkpoint/Transfer.cpp
  checkpoint/UnusedWeights.cpp
  checkpoint/WeightSource.cpp
  checkpoint/Weights.cpp
  cli/CommandLine.cpp
  cli/Flags.cpp
  core/Checks.cpp
  core/Communicator.cpp
  core/Executor.cpp
  core/Options.cpp
  core/Program.cpp
  core/Requirements.cpp
  core/Segments.cpp
  core/Shortage.cpp
  core/Verifier.cpp
  cpu/Ceiling.cpp
  cpu/Cores.cpp
  cpu/CpuDevice.cpp
  cpu/Footprint.cpp
  cpu/Limits.cpp
  cpu/Pages.cpp
  cpu/Processor.cpp
  cpu/Seating.cpp
  cpu/ThreadPool.cpp
  cpu/Waiters.cpp
  data/Array.cpp
  data/ArraySamples.cpp
  data/ArraySource.cpp
  data/Chars.cpp
  data/Coding.cpp
  data/Column.cpp
  data/Conversion.cpp
  data/CsvHeader.cpp
  data/CsvNumber.cpp
  data/CsvText.cpp
  data/Cursor.cpp
  data/DataFile.cpp
  data/Dataset.cpp
  data/Idx.cpp
  data/ImageSource.cpp
  data/Jpeg.cpp
  data/Npy.cpp
  data/Order.cpp
  data/Picture.cpp
  data/Png.cpp
  data/Prefetcher.cpp
  data/Readers.cpp
  data/Resample.cpp
  data/Shards.cpp
  data/Splits.cpp
  data/Table.cpp
  data/TableSamples.cpp
  data/TableSource.cpp
  data/Tokens.cpp
  data/Utf8.cpp
  job/Agreement.cpp
  job/Binding.cpp
  job/CoreShare.cpp
  job/Environment.cpp
  job/Launcher.cpp
  job/Minder.cpp
  job/MpiApi.cpp
  job/MpiJob.cpp
  job/Starter.cpp
  job/Transfers.cpp
  predict/Cells.cpp
  predict/Decoder.cpp
  predict/Generate.cpp
  predict/Predict.cpp
  predict/Predictor.cpp
  predict/Results.cpp
  support/DataType.cpp
  support/File.cpp
  support/Format.cpp
  support/Hash.cpp
  support/Library.cpp
  support/LostPages.cpp
  support/SharedObject.cpp
  support/StopSignals.cpp
  support/Text.cpp
  support/Trace.cpp
  train/Commands.cpp
  train/Criterion.cpp
  train/Loading.cpp
  train/Loop.cpp
  train/Plan.cpp
  train/Stepper.cpp)
target_compile_options(IngotRuntime PRIVATE -O2 -ffunction-sections -fdata-sections)
target_include_directories(IngotRuntime SYSTEM PUBLIC ${INGOT_FMT_INCLUDE_DIR})
target_precompile_headers(IngotRuntime PRIVATE
  <algorithm> <chrono> <filesystem> <functional> <map> <memory> <optional> <span> <thread>
  <vector> <fmt/format.h> <google/protobuf/extension_set.h>
  <google/protobuf/generated_message_util.h> <google/protobuf/repeated_field.h>)
target_link_libraries(IngotRuntime
  PUBLIC IngotAbi
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads
          ${INGOT_JPEG_ARCHIVE} ${INGOT_PNG_ARCHIVE} ${INGOT_UTF8PROC_ARCHIVE}
          ZLIB::ZLIB ${CMAKE_DL_LIBS})

# Only Open MPI's header is needed: the library is loaded at run time.
find_path(INGOT_MPI_INCLUDE_DIR mpi.h REQUIRED
  HINTS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openmpi/include)
set_source_files_properties(job/MpiApi.cpp job/MpiJob.cpp job/Transfers.cpp PROPERTIES
  COMPILE_OPTIONS "-isystem;${INGOT_MPI_INCLUDE_DIR}")

# NVTX 3 is only headers. Without them, ranges are compiled out.
find_path(INGOT_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(INGOT_NVTX_INCLUDE_DIR)
  set_source_files_properties(support/Trace.cpp PROPERTIES
    COMPILE_DEFINITIONS INGOT_HAS_NVTX
    COMPILE_OPTIONS "-idirafter;${INGOT_NVTX_INCLUDE_DIR}")
endif()

# Only `main`, which needs a compiled model's object to define IngotImage.
add_library(IngotRuntimeMain STATIC cli/Main.cpp)
target_link_libraries(IngotRuntimeMain PUBLIC IngotRuntime)

add_subdirectory(cuda)
add_subdirectory(probe)
add_subdirectory(profile)
add_subdirectory(report)
add_subdirectory(store)
add_subdirectory(topology)
