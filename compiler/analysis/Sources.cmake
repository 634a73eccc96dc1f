list(APPEND sources
  analysis/ArenaPacking.cpp
  analysis/Dag.cpp
  analysis/FusionGroups.cpp
  analysis/Launches.cpp
  analysis/Lifetimes.cpp
  analysis/Placement.cpp
  analysis/Reach.cpp
  analysis/Saved.cpp
  analysis/Tails.cpp
  analysis/Views.cpp
  analysis/Work.cpp)
