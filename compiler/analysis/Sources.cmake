list(APPEND sources
  analysis/ArenaPacking.cpp
  analysis/Cohorts.cpp
  analysis/Dag.cpp
  analysis/FusionGroups.cpp
  analysis/Launches.cpp
  analysis/Lifetimes.cpp
  analysis/Merges.cpp
  analysis/Placement.cpp
  analysis/Saved.cpp
  analysis/Views.cpp)
