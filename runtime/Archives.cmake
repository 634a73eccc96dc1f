# What a model is linked with, gathered where the compiler looks for it.

find_library(INGOT_ZLIB_ARCHIVE libz.a REQUIRED)
if(NOT INGOT_ARCHIVE_FOLDER)
  set(INGOT_ARCHIVE_FOLDER ${PROJECT_BINARY_DIR}/lib/ingot)
endif()

block(PROPAGATE INGOT_ARCHIVES)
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
    add_custom_command(OUTPUT ${INGOT_ARCHIVE_FOLDER}/${part}.a
      COMMAND ${CMAKE_COMMAND} -E copy ${${part}} ${INGOT_ARCHIVE_FOLDER}/${part}.a
      DEPENDS ${${part}})
    list(APPEND INGOT_ARCHIVES ${part}.a)
  endforeach()
  list(TRANSFORM INGOT_ARCHIVES PREPEND ${INGOT_ARCHIVE_FOLDER}/ OUTPUT_VARIABLE paths)
  add_custom_target(IngotRuntimeArchives DEPENDS ${paths})
endblock()
