/// \file
/// JSON from files that a user may have edited.

#ifndef INGOT_COMPILER_INSPECT_REPORT_JSON_H
#define INGOT_COMPILER_INSPECT_REPORT_JSON_H

#include "llvm/Support/JSON.h"

namespace ingot::report {

/// Refuses a text that is nested deeply enough to exhaust the parser's stack.
llvm::Expected<llvm::json::Value> parseJson(llvm::StringRef Text);

} // namespace ingot::report

#endif // INGOT_COMPILER_INSPECT_REPORT_JSON_H
