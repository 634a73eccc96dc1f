target_sources(IngotRuntime PRIVATE
  Diagnosis.cpp
  FindNan.cpp
  Range.cpp
  Replay.cpp
  Trail.cpp)
