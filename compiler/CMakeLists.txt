# Each folder lists its sources, and generates its passes' declarations.
file(GLOB_RECURSE folders Sources.cmake)
foreach(folder ${folders})
  include(${folder})
endforeach()
add_custom_target(IngotPassHeaders DEPENDS ${INGOT_GENERATED})

add_library(IngotCompiler STATIC ${sources})
add_dependencies(IngotCompiler IngotPassHeaders)
ingot_use_mlir(IngotCompiler)
target_link_libraries(IngotCompiler PUBLIC IngotDialects PRIVATE IngotAbi)

# Only the C library stays shared, so an executable can go where Ingot is not.
set(command ${CMAKE_CXX_COMPILER} -fuse-ld=lld -static-libstdc++ -static-libgcc -pthread
            -Wl,--gc-sections)
list(JOIN command "\",\"" command)
list(JOIN INGOT_ARCHIVES "\",\"" archives)
list(TRANSFORM INGOT_SANITIZER_FLAGS REPLACE ".+" "\"\\0\"" OUTPUT_VARIABLE host_flags)
list(JOIN host_flags "," host_flags)
set_property(SOURCE driver/Link.cpp PROPERTY COMPILE_DEFINITIONS
  INGOT_LINK_COMMAND="${command}" INGOT_RUNTIME_ARCHIVES="${archives}"
  INGOT_HOST_LINK_FLAGS=${host_flags})
