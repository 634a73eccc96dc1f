# Parsing these is most of the time that a file here takes to compile.
set(standard_headers <algorithm> <functional> <map> <memory> <mutex> <optional> <span> <sstream>
                     <string> <thread> <vector>)

add_subdirectory(ptx)
add_subdirectory(libraries)
