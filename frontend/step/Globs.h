/// \file
/// The settings that choose parameters by their paths.

#ifndef INGOT_FRONTEND_STEP_GLOBS_H
#define INGOT_FRONTEND_STEP_GLOBS_H

#include "frontend/elaborate/Argument.h"
#include "frontend/elaborate/Registry.h"

#include <map>

namespace ingot::frontend {

/// Changes the role of each parameter that \p Given, the value of `freeze`,
/// names.
void applyFreeze(const Argument &Given, Registry &Known);

/// The optimizer of each trained parameter: that of the first group to match.
std::map<const Persistent *, const Optimizer *>
assignOptimizers(const OptimizerGroups &Groups, const Registry &Known);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_STEP_GLOBS_H
