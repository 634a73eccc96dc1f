list(APPEND sources
  support/Encoding.cpp
  support/Labels.cpp
  support/Wording.cpp)
