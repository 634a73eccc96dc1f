/// \file
/// The range checks that had to wait for the options' values.

#ifndef INGOT_RUNTIME_TRAINER_OPTIONS_REQUIREMENTS_H
#define INGOT_RUNTIME_TRAINER_OPTIONS_REQUIREMENTS_H

#include "runtime/abi/program.pb.h"

#include <map>
#include <string>

namespace ingot::runtime {

/// Throws UsageError for the first of \p Program's requirements that \p Values,
/// which are text by name, do not meet. One that reads an option which is not
/// among them passes.
///
/// A schedule is judged at its first two steps, since many start from 0. The
/// run's length is not known yet, so it fails only if it does in both the
/// shortest run and the longest.
void checkRequirements(const abi::Program &Program,
                       const std::map<std::string, std::string> &Values);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_OPTIONS_REQUIREMENTS_H
