/// \file
/// The report as one HTML file, from the sources in page/.

#ifndef INGOT_COMPILER_INSPECT_REPORT_PAGE_H
#define INGOT_COMPILER_INSPECT_REPORT_PAGE_H

#include "llvm/Support/JSON.h"

namespace ingot::report {

/// \p Facts reach the page only as JSON, which its script turns into text
/// nodes. Its policy lets nothing else run, and nothing be fetched.
void printPage(const llvm::json::Value &Facts, llvm::raw_ostream &Out);

} // namespace ingot::report

#endif // INGOT_COMPILER_INSPECT_REPORT_PAGE_H
