list(APPEND sources
  probe/Prober.cpp)
