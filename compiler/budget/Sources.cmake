list(APPEND sources
  budget/Footprint.cpp
  budget/Measures.cpp
  budget/Refusal.cpp
  budget/Search.cpp
  budget/Speed.cpp
  budget/Wording.cpp
  budget/Work.cpp
  driver/Budget.cpp
  driver/Explain.cpp
  explain/Decisions.cpp
  explain/Json.cpp
  explain/Layers.cpp
  explain/Scaling.cpp
  explain/Text.cpp)
