# What a model is linked with, gathered where the compiler looks for it.

if(NOT INGOT_ARCHIVE_FOLDER)
  set(INGOT_ARCHIVE_FOLDER ${PROJECT_BINARY_DIR}/lib/ingot)
endif()

block(PROPAGATE INGOT_ARCHIVES)
  set(main $<TARGET_FILE:IngotRuntimeMain>)
  set(trainer $<TARGET_FILE:IngotTrainer>)
  set(io $<TARGET_FILE:IngotIo>)
  set(engine $<TARGET_FILE:IngotEngine>)
  set(support $<TARGET_FILE:IngotSupport>)
  set(abi $<TARGET_FILE:IngotAbi>)
  set(protobuf ${Protobuf_LITE_LIBRARY_RELEASE})
  set(parts main trainer io engine support abi protobuf)
  foreach(archive ${INGOT_IO_ARCHIVES})
    get_filename_component(part ${archive} NAME_WE)
    set(${part} ${archive})
    list(APPEND parts ${part})
  endforeach()
  foreach(part ${parts})
    add_custom_command(OUTPUT ${INGOT_ARCHIVE_FOLDER}/${part}.a
      COMMAND ${CMAKE_COMMAND} -E copy ${${part}} ${INGOT_ARCHIVE_FOLDER}/${part}.a
      DEPENDS ${${part}})
    list(APPEND INGOT_ARCHIVES ${part}.a)
  endforeach()
  list(TRANSFORM INGOT_ARCHIVES PREPEND ${INGOT_ARCHIVE_FOLDER}/ OUTPUT_VARIABLE paths)
  add_custom_target(IngotRuntimeArchives DEPENDS ${paths})
endblock()

# The compiler links by running this script, so that a package can bring its own linker.
block()
  # Only the C library stays shared, so an executable can go where Ingot is not.
  set(flags -fuse-ld=lld ${INGOT_STATIC_CXX_FLAGS} -pthread -Wl,--gc-sections
            ${INGOT_SANITIZER_FLAGS})
  if(CMAKE_CROSSCOMPILING)
    list(APPEND flags --target=${CMAKE_CXX_COMPILER_TARGET} [[--sysroot="${0%/*}/sysroot"]])
  endif()
  list(JOIN flags " " flags)
  file(GENERATE OUTPUT ${INGOT_ARCHIVE_FOLDER}/link
    CONTENT "#!/bin/sh\nexec '${CMAKE_CXX_COMPILER}' ${flags} \"$@\"\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                     WORLD_READ WORLD_EXECUTE)
endblock()
