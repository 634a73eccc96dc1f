# `cmake --install`, and the Debian package. tools/package also makes the archive.

# An RPATH, unlike a RUNPATH, also serves the libraries that the archive's own need.
set_target_properties(ingot ingot-opt PROPERTIES INSTALL_RPATH "$ORIGIN/../lib;${LLVM_LIBRARY_DIR}")
foreach(program ingot ingot-opt)
  target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
endforeach()
install(TARGETS ingot ingot-opt DESTINATION bin)
list(TRANSFORM INGOT_ARCHIVES PREPEND ${INGOT_ARCHIVE_FOLDER}/ OUTPUT_VARIABLE archives)
install(FILES ${archives} DESTINATION lib/ingot)
install(PROGRAMS ${INGOT_ARCHIVE_FOLDER}/link DESTINATION lib/ingot)
# What a plugin of ingot-opt is compiled against.
install(DIRECTORY ../../dialects ${PROJECT_BINARY_DIR}/dialects DESTINATION include/ingot
        FILES_MATCHING PATTERN *.h PATTERN *.h.inc PATTERN CMakeFiles EXCLUDE)
install(FILES ../../compiler/support/Remarks.h DESTINATION include/ingot/compiler/support)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME ingot)
install(DIRECTORY ../editors DESTINATION share/ingot)
# Side by side, as in the source, so that the manual's links hold.
install(DIRECTORY ../../docs ../../models DESTINATION share/ingot)
install(FILES ../../README.md ../../CHANGELOG.md ../../LICENSE DESTINATION share/ingot)
install(FILES ../../LICENSE DESTINATION share/doc/ingot RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME ingot)
set(CPACK_PACKAGE_CONTACT "The Ingot contributors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "training compiler for CPUs and NVIDIA GPUs")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Compiles a model, its data and its recipe into one stand-alone trainer.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What lib/ingot/link runs and reads.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-22, lld-22, libstdc++-12-dev, libc6-dev")
# What an executable loads when a run needs it.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcurl4, ca-certificates, openmpi-bin, libhwloc15, libtiff6")
include(CPack)
