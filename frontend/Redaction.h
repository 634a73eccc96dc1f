/// \file
/// Makes a model's text fit to be copied into executables, runs and reports.

#ifndef INGOT_FRONTEND_REDACTION_H
#define INGOT_FRONTEND_REDACTION_H

#include "frontend/Frontend.h"

#include <optional>

namespace ingot::frontend {

/// \p Model without its comments, and with stars over the user and the query of
/// each URL, and over each string that the program neither holds nor depends
/// on. But for those parts of URLs, it compiles to the same module, locations
/// included.
///
/// \p Compiled was made from \p Model. There is no result if it takes too many
/// compilations to tell which strings matter.
std::optional<Snapshot> redact(const Snapshot &Model, mlir::ModuleOp Compiled);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_REDACTION_H
