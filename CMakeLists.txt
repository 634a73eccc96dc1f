cmake_minimum_required(VERSION 3.25)

# MLIR's headers compile about twice as fast with the Clang of the same release.
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(CMAKE_CXX_COMPILER clang++-22)
  find_program(CMAKE_C_COMPILER clang-22)
endif()

project(Ingot VERSION 0.1.0 LANGUAGES C CXX)

option(INGOT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(INGOT_TESTS "Build the tests" ON)
option(INGOT_TIDY "Run clang-tidy's checks while compiling, for tools/lint" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Debian's LLVM has assertions off, so Ingot's own stay on in the default build.
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O1)
endif()
add_compile_options(-Wall -Wextra -Wno-unused-parameter -Werror)
add_link_options(-fuse-ld=lld)

if(INGOT_SANITIZE)
  set(INGOT_SANITIZER_FLAGS -fsanitize=address,undefined -fno-sanitize-recover=all)
  # Debian's LLVM is not instrumented, so its allocators never unpoison what
  # their inline halves in Ingot would poison: run with allow_user_poisoning=0.
  add_compile_options(${INGOT_SANITIZER_FLAGS} -fno-sanitize=vptr,function -gline-tables-only)
  add_link_options(${INGOT_SANITIZER_FLAGS})
else()
  # For executables that travel. The sanitizer would route the exceptions of the
  # libraries that they load to this copy of the unwinder, which then aborts.
  set(INGOT_STATIC_CXX_FLAGS -static-libstdc++ -static-libgcc)
endif()

if(INGOT_TIDY)
  include(tools/linting/Tidy.cmake)
endif()

include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${PROJECT_BINARY_DIR})

# Optional: the runtime declares what it calls, and the compiler looks for the
# toolkit when it runs. Only the simulator is built against these headers.
find_package(CUDAToolkit QUIET)

add_subdirectory(runtime)
include(runtime/Archives.cmake)

# tools/cross needs only the runtime.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(dialects/Library.cmake)

add_subdirectory(dialects)
add_subdirectory(frontend)
add_subdirectory(compiler)
add_subdirectory(tools)

if(INGOT_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
