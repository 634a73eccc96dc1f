set(page ${CMAKE_CURRENT_SOURCE_DIR}/report/page)
set(embed ${CMAKE_CURRENT_SOURCE_DIR}/report/Embed.cmake)
set(scripts dom chart curves profile graph memory passes sources main)
list(TRANSFORM scripts REPLACE ".+" "${page}/\\0.js")
set(assets ${CMAKE_CURRENT_BINARY_DIR}/report/Assets.inc)
add_custom_command(OUTPUT ${assets}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${assets} -DHtml=${page}/page.html -DStyle=${page}/page.css
          "-DScript=${scripts}" -P ${embed}
  DEPENDS ${page}/page.html ${page}/page.css ${scripts} ${embed}
  VERBATIM)

# What looks at a program. Nothing that compiles one needs it.
add_library(IngotInspect STATIC
  ${assets}
  explain/CardFit.cpp
  explain/Explain.cpp
  explain/FusionBound.cpp
  explain/Json.cpp
  explain/Layers.cpp
  explain/Scaling.cpp
  explain/Text.cpp
  ir/Diff.cpp
  ir/Focus.cpp
  ir/Listing.cpp
  ir/Stages.cpp
  probe/Emit.cpp
  probe/Prober.cpp
  report/Curves.cpp
  report/Graph.cpp
  report/Json.cpp
  report/Model.cpp
  report/Page.cpp
  report/Passes.cpp
  report/Timeline.cpp)
ingot_use_mlir(IngotInspect)
target_link_libraries(IngotInspect PUBLIC IngotCompiler PRIVATE IngotAbi)

# A member of dtl 1.20 that nothing calls is ill-formed, and Clang looks at it
# unless told to wait for a use.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set_source_files_properties(ir/Diff.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
    COMPILE_OPTIONS "-fdelayed-template-parsing;-Wno-delayed-template-parsing-in-cxx20")
endif()
