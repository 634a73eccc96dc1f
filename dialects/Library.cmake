# How every part that is built on MLIR declares its targets.

# ingot_tablegen(TD OUTPUT FLAGS...) generates OUTPUT beside the binary twin of TD.
function(ingot_tablegen td output)
  get_filename_component(folder ${CMAKE_CURRENT_BINARY_DIR}/${output} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${output})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(
    OUTPUT ${path}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/${td} --write-if-changed -o ${path} -d ${path}.d
    DEPENDS ${td}
    DEPFILE ${path}.d)
  set(INGOT_GENERATED ${INGOT_GENERATED} ${path} PARENT_SCOPE)
endfunction()

# ingot_embed(VARIABLE FOLDER NAME...) spells each FOLDER/NAME.ingot as a C++ pair of
# its name and its text. Editing one configures again.
function(ingot_embed variable folder)
  set(entries "")
  foreach(name ${ARGN})
    set(path ${PROJECT_SOURCE_DIR}/${folder}/${name}.ingot)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    string(APPEND entries "{\"${name}.ingot\", R\"ingot(${text})ingot\"},\n")
  endforeach()
  set(${variable} "${entries}" PARENT_SCOPE)
endfunction()

# ingot_use_mlir(TARGET) links the shared MLIR and LLVM, which takes a second
# where their archives take a minute, and reuses the precompiled core headers.
function(ingot_use_mlir target)
  target_include_directories(${target} SYSTEM PUBLIC ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
  target_link_libraries(${target} PUBLIC MLIR LLVM)
  # An executable would otherwise get -fPIE, which the precompiled header lacks.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -fPIC)
  if(NOT target STREQUAL "IngotPrecompiled")
    target_precompile_headers(${target} REUSE_FROM IngotPrecompiled)
  endif()
endfunction()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(IngotPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
ingot_use_mlir(IngotPrecompiled)
target_precompile_headers(IngotPrecompiled PRIVATE
  <mlir/IR/Builders.h> <mlir/IR/BuiltinOps.h> <mlir/IR/BuiltinTypes.h>
  <mlir/IR/DialectImplementation.h> <mlir/IR/IRMapping.h> <mlir/IR/Matchers.h>
  <mlir/IR/OpImplementation.h> <mlir/IR/PatternMatch.h> <mlir/IR/SymbolTable.h>
  <mlir/Interfaces/InferTypeOpInterface.h> <mlir/Interfaces/SideEffectInterfaces.h>
  <mlir/Pass/Pass.h> <llvm/ADT/MapVector.h> <llvm/ADT/TypeSwitch.h>
  <llvm/Support/FormatVariadic.h>
  # Most files include these, which take seconds to parse.
  <mlir/Dialect/Arith/IR/Arith.h> <mlir/Dialect/SCF/IR/SCF.h> <mlir/Dialect/Vector/IR/VectorOps.h>
  [["dialects/exec/Ops.h"]] [["dialects/kernel/Ops.h"]] [["dialects/nn/Builder.h"]])
