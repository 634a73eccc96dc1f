/// \file
/// What to tell a user whose program reports a failed check.

#ifndef INGOT_RUNTIME_CORE_CHECKS_H
#define INGOT_RUNTIME_CORE_CHECKS_H

#include "runtime/abi/program.pb.h"

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace ingot::runtime {

/// Reads the i64 report of a name.
using ReportReader = std::function<int64_t(const char *)>;
/// Names a row of the batch, in the given input if there is one.
using RowNamer = std::function<std::string(std::string_view, uint64_t)>;

/// The error for \p Fault, a value of abi::report::Fault other than NoFault.
/// \p NameRow is null outside a batch.
std::string describeFailedCheck(const abi::Program &Program, int32_t Fault,
                                const ReportReader &Report,
                                const RowNamer &NameRow);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_CORE_CHECKS_H
