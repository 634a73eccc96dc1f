ingot_tablegen(profile/Passes.td profile/Passes.h.inc -gen-pass-decls -name=Profile)
list(APPEND sources
  profile/CountWork.cpp)
