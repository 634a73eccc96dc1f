list(APPEND sources
  explain/Decisions.cpp
  explain/Json.cpp
  explain/Layers.cpp
  explain/Scaling.cpp
  explain/Text.cpp)
