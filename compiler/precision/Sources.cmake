ingot_tablegen(precision/Passes.td precision/Passes.h.inc -gen-pass-decls -name=Precision)
list(APPEND sources
  precision/Classes.cpp
  precision/KeepSubnormals.cpp
  precision/MixedPrecision.cpp
  precision/NarrowMoments.cpp
  precision/Origins.cpp
  precision/Rounding.cpp)
