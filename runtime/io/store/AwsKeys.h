/// \file
/// One set of AWS credentials, and the forms in which services hand them out.

#ifndef INGOT_RUNTIME_IO_STORE_AWSKEYS_H
#define INGOT_RUNTIME_IO_STORE_AWSKEYS_H

#include "runtime/io/store/Http.h"

#include <chrono>
#include <optional>
#include <string>

namespace ingot::runtime {

struct AwsKeys {
  using Clock = std::chrono::system_clock;

  /// All empty for anonymous requests.
  std::string Id, Secret, Token;
  std::optional<Clock::time_point> Expiry;
  /// Where they are from, as in "the profile 'work'".
  std::string Source;

  bool sameAs(const AwsKeys &Other) const {
    return Id == Other.Id && Secret == Other.Secret && Token == Other.Token;
  }
  /// Does nothing if they are anonymous.
  void sign(HttpRequest &Request) const;
};

/// Throws unless \p Source has given a whole set. \p Expiry is empty, or a time
/// as RFC 3339 spells it.
AwsKeys makeKeys(std::string Source, std::string Id, std::string Secret,
                 std::string Token, const std::string &Expiry = "");

/// From the JSON of a credential_process, a container or an instance.
AwsKeys parseKeys(std::string Source, std::string_view Json);

/// No answer that holds keys is longer.
inline constexpr size_t LongestKeys = 1 << 20;

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_AWSKEYS_H
