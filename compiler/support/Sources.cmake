list(APPEND sources
  support/Encoding.cpp
  support/Labels.cpp
  support/Remarks.cpp
  support/Wording.cpp)
