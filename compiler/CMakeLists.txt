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

# What a model is linked with, gathered where the compiler looks for it.
find_library(INGOT_ZLIB_ARCHIVE libz.a REQUIRED)
set(folder ${PROJECT_BINARY_DIR}/lib/ingot)
set(main $<TARGET_FILE:IngotRuntimeMain>)
set(runtime $<TARGET_FILE:IngotRuntime>)
set(abi $<TARGET_FILE:IngotAbi>)
set(protobuf ${Protobuf_LITE_LIBRARY_RELEASE})
set(jpeg ${INGOT_JPEG_ARCHIVE})
set(png ${INGOT_PNG_ARCHIVE})
set(utf8proc ${INGOT_UTF8PROC_ARCHIVE})
set(zlib ${INGOT_ZLIB_ARCHIVE})
set(expat ${INGOT_EXPAT_ARCHIVE})
foreach(part main runtime abi protobuf jpeg png utf8proc zlib expat)
  add_custom_command(OUTPUT ${folder}/${part}.a
    COMMAND ${CMAKE_COMMAND} -E copy ${${part}} ${folder}/${part}.a
    DEPENDS ${${part}})
  list(APPEND archives ${part}.a)
endforeach()
list(TRANSFORM archives PREPEND ${folder}/ OUTPUT_VARIABLE paths)
add_custom_target(IngotRuntimeArchives DEPENDS ${paths})

# Only the C library stays shared, so an executable can go where Ingot is not.
set(command ${CMAKE_CXX_COMPILER} -fuse-ld=lld -static-libstdc++ -static-libgcc -pthread
            -Wl,--gc-sections ${INGOT_SANITIZER_FLAGS})
list(JOIN command "\",\"" command)
list(JOIN archives "\",\"" archives)
set_property(SOURCE driver/Link.cpp PROPERTY COMPILE_DEFINITIONS
  INGOT_LINK_COMMAND="${command}" INGOT_RUNTIME_ARCHIVES="${archives}")
