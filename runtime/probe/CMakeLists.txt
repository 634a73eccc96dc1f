target_sources(IngotRuntime PRIVATE
  FindNan.cpp)
