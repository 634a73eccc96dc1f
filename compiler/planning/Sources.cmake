ingot_tablegen(planning/Passes.td planning/Passes.h.inc -gen-pass-decls -name=Planning)
list(APPEND sources
  planning/CountWork.cpp
  planning/Drain.cpp
  planning/Fetch.cpp
  planning/Fuse.cpp
  planning/Fusions.cpp
  planning/KeepCopies.cpp
  planning/OrderWrites.cpp
  planning/Outline.cpp
  planning/PlanMemory.cpp
  planning/Recompute.cpp
  planning/Schedule.cpp
  planning/ScheduleCollectives.cpp
  planning/Storage.cpp
  planning/VerifyPlan.cpp)
