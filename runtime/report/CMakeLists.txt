target_sources(IngotRuntime PRIVATE
  MetricsLog.cpp
  Progress.cpp)
