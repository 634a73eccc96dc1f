/// \file
/// A run's metrics, reduced to what a chart can show.

#ifndef INGOT_COMPILER_INSPECT_REPORT_CURVES_H
#define INGOT_COMPILER_INSPECT_REPORT_CURVES_H

#include "llvm/Support/JSON.h"

namespace ingot::report {

/// From the text of metrics.jsonl: the last of its `steps`, the count of its
/// `unread` lines, and the curves of `train` and `validation`, in the order of
/// their names. A curve has a `name`, its `last` value and `points`.
///
/// A point is `[first step, last step, least, mean, most, faults]`. However
/// long the run, a curve has few of them, and loses no spike. Faults count the
/// values that are not finite; if all are, the three figures are null.
llvm::json::Object describeCurves(llvm::StringRef Log);

} // namespace ingot::report

#endif // INGOT_COMPILER_INSPECT_REPORT_CURVES_H
