list(APPEND sources
  budget/Footprint.cpp
  budget/Measures.cpp
  budget/Refusal.cpp
  budget/Search.cpp)
