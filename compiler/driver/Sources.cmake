list(APPEND sources
  driver/Budget.cpp
  driver/Cache.cpp
  driver/Commands.cpp
  driver/Compile.cpp
  driver/Emit.cpp
  driver/Explain.cpp
  driver/Link.cpp
  driver/Pipeline.cpp
  driver/Program.cpp)
