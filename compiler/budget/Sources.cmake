list(APPEND sources
  budget/Footprint.cpp
  budget/Links.cpp
  budget/Measures.cpp
  budget/Refusal.cpp
  budget/Search.cpp)
