/// \file
/// AWS's settings: its variables, and the profiles of `~/.aws/config` and
/// `~/.aws/credentials`.

#ifndef INGOT_RUNTIME_IO_STORE_AWSPROFILE_H
#define INGOT_RUNTIME_IO_STORE_AWSPROFILE_H

#include <initializer_list>
#include <map>
#include <string>

namespace ingot::runtime {

class AwsProfile {
public:
  /// The one that AWS_PROFILE names, or the default one, which may be empty.
  static AwsProfile chosen();
  /// Reads the files as they are now. \p Namer tells, in the error for a
  /// profile that is not there, where its name came from.
  AwsProfile(std::string Name, const std::string &Namer);

  const std::string &name() const { return Name; }
  /// Empty if it is not set. The credentials file wins over the other.
  std::string get(const std::string &Key) const;
  /// Whether the credentials file itself sets \p Key.
  bool isInCredentials(const std::string &Key) const;
  /// The first of \p Variables that is set, or else \p Key.
  std::string setting(std::initializer_list<const char *> Variables,
                      const std::string &Key) const;

  std::string region() const;
  std::string caBundle() const;
  /// Where \p Service ("s3" or "sts") is, with no final slash. Empty for AWS.
  std::string endpoint(const std::string &Service) const;

private:
  /// A key below another is "outer.inner".
  using Section = std::map<std::string, std::string>;

  std::string Name;
  Section Config, Credentials, Services;
};

/// AWS's own host for \p Service.
std::string awsHost(const std::string &Service, const std::string &Region);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_AWSPROFILE_H
