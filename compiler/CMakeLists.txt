# Each folder lists its sources, and generates its passes' declarations.
file(GLOB_RECURSE folders Sources.cmake)
foreach(folder ${folders})
  include(${folder})
endforeach()
add_custom_target(IngotPassHeaders DEPENDS ${INGOT_GENERATED})

add_library(IngotCompiler STATIC ${sources})
add_dependencies(IngotCompiler IngotPassHeaders)
ingot_use_mlir(IngotCompiler)
target_link_libraries(IngotCompiler PUBLIC IngotDialects IngotFrontend PRIVATE IngotAbi)

list(JOIN INGOT_ARCHIVES "\",\"" archives)
set_property(SOURCE driver/Link.cpp PROPERTY COMPILE_DEFINITIONS
  INGOT_RUNTIME_ARCHIVES="${archives}")

add_subdirectory(inspect)
