ingot_tablegen(training/Passes.td training/Passes.h.inc -gen-pass-decls -name=Training)
list(APPEND sources
  training/Accumulate.cpp
  training/AllReduce.cpp
  training/LossScale.cpp
  training/Shard.cpp
  training/StageCollectives.cpp
  training/Stages.cpp)
