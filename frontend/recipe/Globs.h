/// \file
/// The settings that choose tensors by their paths.

#ifndef INGOT_FRONTEND_RECIPE_GLOBS_H
#define INGOT_FRONTEND_RECIPE_GLOBS_H

#include "frontend/values/Argument.h"
#include "frontend/values/Registry.h"

#include <map>

namespace ingot::frontend {

/// Refuses a glob that matches no parameter, nor any state if \p OrState.
void checkMatches(const Argument &Given, const Registry &Known, bool OrState);

/// The globs of a setting that is one, a list of them, or `none`.
llvm::ArrayRef<Object> listGlobs(const Argument &Given);

/// Whether \p Given, the value of `freeze`, names a path.
std::function<bool(llvm::StringRef)> readFreeze(const Argument &Given);

/// Changes the role of each parameter that it names, and refuses a glob that
/// names nothing. The elaborator holds the state that it names.
void applyFreeze(const Argument &Given, Registry &Known);

/// The optimizer of each trained parameter: that of the first group to match.
std::map<const Persistent *, const Optimizer *>
assignOptimizers(const OptimizerGroups &Groups, const Registry &Known);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_RECIPE_GLOBS_H
