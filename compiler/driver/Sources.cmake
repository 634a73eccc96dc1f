list(APPEND sources
  driver/Budget.cpp
  driver/Cache.cpp
  driver/Commands.cpp
  driver/Compile.cpp
  driver/Diff.cpp
  driver/Emit.cpp
  driver/Explain.cpp
  driver/Link.cpp
  driver/Output.cpp
  driver/Pipeline.cpp
  driver/Program.cpp
  driver/Stages.cpp
  driver/Target.cpp)

# A member of dtl 1.20 that nothing calls is ill-formed, and Clang looks at it
# unless told to wait for a use.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set_source_files_properties(driver/Diff.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
    COMPILE_OPTIONS "-fdelayed-template-parsing;-Wno-delayed-template-parsing-in-cxx20")
endif()
