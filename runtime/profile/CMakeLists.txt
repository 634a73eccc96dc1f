target_sources(IngotRuntime PRIVATE
  ChromeTrace.cpp
  Profile.cpp
  Profiler.cpp
  Split.cpp
  Summary.cpp
  Timeline.cpp
  Verdict.cpp)
