set(page ${CMAKE_CURRENT_LIST_DIR}/page)
set(scripts dom chart curves profile graph memory passes sources main)
list(TRANSFORM scripts REPLACE ".+" "${page}/\\0.js")
set(assets ${CMAKE_CURRENT_BINARY_DIR}/report/Assets.inc)
add_custom_command(OUTPUT ${assets}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${assets} -DHtml=${page}/page.html -DStyle=${page}/page.css
          "-DScript=${scripts}" -P ${CMAKE_CURRENT_LIST_DIR}/Embed.cmake
  DEPENDS ${page}/page.html ${page}/page.css ${scripts} ${CMAKE_CURRENT_LIST_DIR}/Embed.cmake
  VERBATIM)

list(APPEND sources
  ${assets}
  report/Curves.cpp
  report/Graph.cpp
  report/Json.cpp
  report/Model.cpp
  report/Page.cpp
  report/Timeline.cpp)
