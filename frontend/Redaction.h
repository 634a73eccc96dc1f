/// \file
/// Makes a model's text fit to be copied into executables, runs and reports.

#ifndef INGOT_FRONTEND_REDACTION_H
#define INGOT_FRONTEND_REDACTION_H

#include "frontend/syntax/Snapshot.h"

namespace ingot::frontend {

/// \p Model, which has been compiled, without its comments, and with stars over
/// the user and the query of each URL, and over each string that the program
/// does not use. But for those parts of URLs, it compiles to the same module,
/// locations included.
Snapshot redact(const Snapshot &Model);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_REDACTION_H
