ingot_tablegen(graph/Passes.td graph/Passes.h.inc -gen-pass-decls -name=Graph)
list(APPEND sources
  graph/ChunkLoss.cpp
  graph/Convolutions.cpp
  graph/Decompose.cpp
  graph/ExpandAttention.cpp
  graph/LowerGuards.cpp
  graph/NarrowMatmuls.cpp
  graph/RowRegion.cpp
  graph/Simplify.cpp
  graph/SplitReductions.cpp)
