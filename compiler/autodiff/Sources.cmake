ingot_tablegen(autodiff/Passes.td autodiff/Passes.h.inc -gen-pass-decls -name=Autodiff)
list(APPEND sources
  autodiff/Autodiff.cpp
  autodiff/CompositeRules.cpp
  autodiff/ElementwiseRules.cpp
  autodiff/LinearRules.cpp
  autodiff/LoopRule.cpp
  autodiff/Sweep.cpp
  autodiff/WindowRules.cpp)
