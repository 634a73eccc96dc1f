ingot_tablegen(graph/Passes.td graph/Passes.h.inc -gen-pass-decls -name=Graph)
list(APPEND sources
  graph/CheckAttention.cpp
  graph/ChunkLoss.cpp
  graph/Convolutions.cpp
  graph/Decompose.cpp
  graph/ExpandAttention.cpp
  graph/Gelu.cpp
  graph/LowerGuards.cpp
  graph/NarrowProducts.cpp
  graph/PackAttention.cpp
  graph/PadProducts.cpp
  graph/RowRegion.cpp
  graph/SelectConvolutions.cpp
  graph/SelectGemms.cpp
  graph/SettleConvolutions.cpp
  graph/ShareSlices.cpp
  graph/Simplify.cpp
  graph/SplitReductions.cpp)
