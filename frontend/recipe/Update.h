/// \file
/// Runs the settings that make an update.

#ifndef INGOT_FRONTEND_RECIPE_UPDATE_H
#define INGOT_FRONTEND_RECIPE_UPDATE_H

#include "frontend/elaborate/Elaborator.h"
#include "frontend/values/UpdateRule.h"

namespace ingot::frontend {

std::unique_ptr<UpdateRule> readUpdateRule(Compilation &Shared,
                                           mlir::Block &Graph, bool IsTrial);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_RECIPE_UPDATE_H
