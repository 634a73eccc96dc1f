ingot_tablegen(graph/Passes.td graph/Passes.h.inc -gen-pass-decls -name=Graph)
list(APPEND sources
  graph/Batching.cpp
  graph/ChunkLoss.cpp
  graph/Convolutions.cpp
  graph/CutTails.cpp
  graph/Decompose.cpp
  graph/ExpandAttention.cpp
  graph/LoopMotion.cpp
  graph/LoopPasses.cpp
  graph/LowerGuards.cpp
  graph/NarrowMatmuls.cpp
  graph/RowRegion.cpp
  graph/Simplify.cpp
  graph/Sorting.cpp
  graph/SplitReductions.cpp)
