if(NOT CUDAToolkit_FOUND OR CUDAToolkit_VERSION_MAJOR LESS 13)
  add_custom_target(cuda-simulator)
  add_test(NAME simulator.libraries COMMAND sh -c "echo needs the CUDA 13 toolkit; exit 77")
  set_tests_properties(simulator.libraries PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

add_library(IngotSimCommon OBJECT common/Layout.cpp common/Settings.cpp)
target_include_directories(IngotSimCommon SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_precompile_headers(IngotSimCommon PRIVATE ${standard_headers})

# Builds lib<name>.so.<version>, which exports nothing but the entry points.
function(add_stand_in target name version)
  add_library(${target} SHARED ${ARGN})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SUFFIX .so.${version} BUILD_RPATH_USE_ORIGIN ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulator LINK_DEPENDS ${exports})
  # Its state outlasts dlclose, as a real driver's does.
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
  target_link_libraries(${target} PUBLIC IngotSimCommon)
  target_precompile_headers(${target} REUSE_FROM IngotSimCommon)
endfunction()

add_stand_in(IngotSimDriver cuda 1
  driver/DeviceCalls.cpp
  driver/Driver.cpp
  driver/ErrorCalls.cpp
  driver/Footprint.cpp
  driver/Graph.cpp
  driver/Image.cpp
  driver/Memory.cpp
  driver/MemoryCalls.cpp
  driver/ModuleCalls.cpp
  driver/Scheduler.cpp
  driver/Stats.cpp
  driver/StreamCalls.cpp
  driver/Streams.cpp
  driver/Work.cpp)
target_link_libraries(IngotSimDriver PRIVATE IngotPtx)

add_stand_in(IngotSimBlas cublasLt 13
  blas/Algorithm.cpp
  blas/DescriptorCalls.cpp
  blas/MatmulCalls.cpp
  blas/Problem.cpp
  blas/Product.cpp)
target_compile_definitions(IngotSimBlas PRIVATE INGOT_REAL_CUBLASLT="${CUDA_cublasLt_LIBRARY}")
target_link_libraries(IngotSimBlas PRIVATE IngotSimDriver ${CMAKE_DL_LIBS})
set_source_files_properties(blas/Product.cpp PROPERTIES COMPILE_OPTIONS -O2
  SKIP_PRECOMPILE_HEADERS ON)

# A toolkit may lack the headers of these two, so they are written against the
# runtime's declarations, which test/runtime compares with any that it finds.
add_stand_in(IngotSimNccl nccl 2 nccl/Calls.cpp nccl/Clique.cpp nccl/Collective.cpp)
target_link_libraries(IngotSimNccl PRIVATE IngotSimDriver)
add_stand_in(IngotSimNvml nvidia-ml 1 nvml/Calls.cpp)

add_custom_target(cuda-simulator DEPENDS IngotSimDriver IngotSimBlas IngotSimNccl IngotSimNvml)

# cuDNN is a download of its own.
find_path(INGOT_CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(INGOT_CUDNN_LIBRARY NAMES cudnn libcudnn.so.9 HINTS ${CUDAToolkit_LIBRARY_DIR})
if(INGOT_CUDNN_INCLUDE_DIR AND INGOT_CUDNN_LIBRARY)
  add_stand_in(IngotSimDnn cudnn 9 dnn/ConvolutionCalls.cpp dnn/DescriptorCalls.cpp dnn/Problem.cpp)
  target_include_directories(IngotSimDnn SYSTEM PUBLIC ${INGOT_CUDNN_INCLUDE_DIR})
  target_compile_definitions(IngotSimDnn PRIVATE INGOT_REAL_CUDNN="${INGOT_CUDNN_LIBRARY}")
  target_link_libraries(IngotSimDnn PRIVATE IngotSimDriver ${CMAKE_DL_LIBS})
  set_source_files_properties(dnn/Problem.cpp PROPERTIES COMPILE_OPTIONS -O2
    SKIP_PRECOMPILE_HEADERS ON)
  add_dependencies(cuda-simulator IngotSimDnn)
else()
  message(STATUS "No cuDNN 9: tests under the CUDA simulator are skipped; see INGOT_CUDNN_*")
endif()

add_subdirectory(tests)
