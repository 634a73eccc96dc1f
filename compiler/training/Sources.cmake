ingot_tablegen(training/Passes.td training/Passes.h.inc -gen-pass-decls -name=Training)
list(APPEND sources
  training/Accumulate.cpp
  training/AllReduce.cpp
  training/Globals.cpp
  training/LossScale.cpp
  training/Offload.cpp
  training/Serve.cpp
  training/Shard.cpp
  training/VaryLengths.cpp
  training/Waves.cpp
  training/step/Assemble.cpp
  training/step/Checks.cpp
  training/step/Embeddings.cpp
  training/step/Evaluation.cpp
  training/step/Formula.cpp
  training/step/Gradients.cpp
  training/step/Graph.cpp
  training/step/InputUses.cpp
  training/step/Masks.cpp
  training/step/Means.cpp
  training/step/Mixing.cpp
  training/step/Partition.cpp
  training/step/PartitionRules.cpp
  training/step/Parts.cpp
  training/step/Prediction.cpp
  training/step/RowUpdates.cpp
  training/step/Training.cpp)
