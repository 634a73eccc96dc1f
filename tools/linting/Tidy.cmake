# Has the compiler run clang-tidy's checks on each file, and mark under tidy/clean those that
# pass. Every target needs the two plugins, so they are built now.

block()
  set(folder ${PROJECT_BINARY_DIR}/tidy)
  set(inputs ${PROJECT_SOURCE_DIR}/.clang-tidy ${CMAKE_CURRENT_LIST_FILE}
      ${CMAKE_CURRENT_LIST_DIR}/LintScope.cpp ${CMAKE_CURRENT_LIST_DIR}/TidyWhileCompiling.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})
  set(version "")
  foreach(input ${inputs})
    file(READ ${input} text)
    string(MD5 version "${version}${text}")
  endforeach()
  # Its name is on every command line, so other checks compile all files again.
  set(checker ${folder}/${version}.so)

  if(NOT EXISTS ${checker})
    file(REMOVE_RECURSE ${folder})
    file(MAKE_DIRECTORY ${folder})
    execute_process(COMMAND llvm-config-22 --prefix OUTPUT_VARIABLE llvm
      OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    file(GLOB checks ${llvm}/lib/libclangTidy*Module.a)
    set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -shared -fPIC -fuse-ld=lld -isystem ${llvm}/include)
    execute_process(
      COMMAND ${compile} ${CMAKE_CURRENT_LIST_DIR}/LintScope.cpp -o ${folder}/scope.so
      COMMAND ${compile} ${CMAKE_CURRENT_LIST_DIR}/TidyWhileCompiling.cpp -o ${checker}
              -Wl,--whole-archive ${checks} -Wl,--no-whole-archive -Wl,--exclude-libs,ALL
              -L${llvm}/lib -lclangTidy -lclangTidyUtils -lclangIncludeCleaner
      COMMAND_ERROR_IS_FATAL ANY)
  endif()

  # A target that a plain build leaves out could keep a stale mark.
  set(flags -fplugin=${folder}/scope.so -fplugin=${checker} -fplugin-arg-tidy-${folder}/clean)
  add_compile_options("$<$<NOT:$<BOOL:$<TARGET_PROPERTY:EXCLUDE_FROM_ALL>>>:${flags}>")
  add_test(NAME tidy COMMAND ${PROJECT_SOURCE_DIR}/test/layout/Inputs/tidy-marks
           ${PROJECT_SOURCE_DIR}/.clang-tidy ${CMAKE_CXX_COMPILER} ${folder}/scope.so ${checker})
endblock()
