list(APPEND sources
  targets/registry/Registry.cpp)
