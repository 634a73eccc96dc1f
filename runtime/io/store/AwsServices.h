/// \file
/// The servers that hand out temporary keys: STS, a container's agent and an
/// instance's metadata service. Each call tries once, as httpSend() does.

#ifndef INGOT_RUNTIME_IO_STORE_AWSSERVICES_H
#define INGOT_RUNTIME_IO_STORE_AWSSERVICES_H

#include "runtime/io/store/AwsKeys.h"
#include "runtime/io/store/AwsProfile.h"

namespace ingot::runtime {

struct AwsRole {
  std::string Arn;
  /// These may be empty.
  std::string Session, ExternalId, Seconds;
};

/// \p Settings say where STS is.
AwsKeys assumeRole(const AwsProfile &Settings, const AwsRole &Role,
                   const AwsKeys &Caller);
AwsKeys assumeWebIdentity(const AwsProfile &Settings, const AwsRole &Role,
                          const std::string &TokenFile);

/// Nothing if no variable names an agent.
std::optional<AwsKeys> askContainer(const AwsProfile &Settings);

/// Nothing if the service is disabled or silent, or the instance has no role.
std::optional<AwsKeys> askInstance(const AwsProfile &Settings);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_AWSSERVICES_H
