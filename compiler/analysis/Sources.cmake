list(APPEND sources
  analysis/ArenaPacking.cpp
  analysis/Dag.cpp
  analysis/FusionGroups.cpp
  analysis/Placement.cpp
  analysis/Saved.cpp
  analysis/Views.cpp)
