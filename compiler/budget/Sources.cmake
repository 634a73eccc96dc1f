list(APPEND sources
  budget/Footprint.cpp
  budget/Least.cpp
  budget/Measures.cpp
  budget/Refusal.cpp
  budget/Search.cpp
  budget/Speed.cpp
  budget/Work.cpp)
