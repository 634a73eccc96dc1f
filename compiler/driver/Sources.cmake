list(APPEND sources
  driver/Budget.cpp
  driver/Cache.cpp
  driver/Compile.cpp
  driver/Link.cpp
  driver/Output.cpp
  driver/Pipeline.cpp
  driver/Program.cpp
  driver/Readers.cpp)
