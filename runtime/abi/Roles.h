/// \file
/// Which tensors a trained model can do without.

#ifndef INGOT_RUNTIME_ABI_ROLES_H
#define INGOT_RUNTIME_ABI_ROLES_H

#include "runtime/abi/Names.h"
#include "runtime/abi/program.pb.h"

namespace ingot::abi {

inline bool onlyTrains(const Tensor &Global) {
  return Global.role() == ROLE_SCRATCH || Global.role() == ROLE_AVERAGE ||
         (Global.role() == ROLE_OPTIMIZER && Global.name() != StepCounter);
}

} // namespace ingot::abi

#endif // INGOT_RUNTIME_ABI_ROLES_H
