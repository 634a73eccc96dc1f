/// \file
/// Looks for credentials where AWS's own tools do, and in their order.

#ifndef INGOT_RUNTIME_IO_STORE_AWSCHAIN_H
#define INGOT_RUNTIME_IO_STORE_AWSCHAIN_H

#include "runtime/io/store/AwsKeys.h"

namespace ingot::runtime {

/// Reads every source anew. The keys are anonymous if none has any, and a
/// source that is set up but fails is an error: the next one may be another
/// account.
AwsKeys findAwsKeys();

/// The Source of keys from AWS_ACCESS_KEY_ID and its fellows.
inline constexpr std::string_view FromVariables = "the environment";

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_AWSCHAIN_H
