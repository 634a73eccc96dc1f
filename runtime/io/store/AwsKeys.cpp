#include "runtime/io/store/AwsKeys.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstring>
#include <ctime>

namespace ingot::runtime {

void AwsKeys::sign(HttpRequest &Request) const {
  Request.KeyId = Id;
  Request.Secret = Secret;
  if (!Token.empty())
    Request.Headers.push_back("x-amz-security-token: " + Token);
}

static std::optional<AwsKeys::Clock::time_point>
parseTime(const std::string &Text) {
  std::tm Fields{};
  const char *Rest = ::strptime(Text.c_str(), "%Y-%m-%dT%H:%M:%S", &Fields);
  if (Rest && *Rest == '.')
    Rest += 1 + std::strspn(Rest + 1, "0123456789");
  if (Rest && *Rest != '\0')
    Rest = ::strptime(Rest, "%z", &Fields);
  if (!Rest || *Rest != '\0')
    return std::nullopt;
  long Offset = Fields.tm_gmtoff;
  // Some write the year 9999 for never, which the clock cannot hold.
  constexpr time_t Latest = time_t{1} << 32;
  return AwsKeys::Clock::from_time_t(
      std::clamp<time_t>(::timegm(&Fields) - Offset, 0, Latest));
}

AwsKeys makeKeys(std::string Source, std::string Id, std::string Secret,
                 std::string Token, const std::string &Expiry) {
  if (Id.empty() || Secret.empty())
    throw Error("{} gives no {}", Source,
                Id.empty() ? "access key id" : "secret access key");
  if ((Id + Secret + Token).find_first_of("\r\n") != std::string::npos)
    throw Error("{} gives keys that hold a line break", Source);
  std::optional<AwsKeys::Clock::time_point> Time = parseTime(Expiry);
  if (!Expiry.empty() && !Time)
    throw Error("{} gives an Expiration that is not a time such as "
                "2030-01-31T12:00:00Z",
                Source);
  return {std::move(Id), std::move(Secret), std::move(Token), Time,
          std::move(Source)};
}

AwsKeys parseKeys(std::string Source, std::string_view Json) {
  auto Root = nlohmann::json::parse(Json, nullptr, /*allow_exceptions=*/false);
  if (!Root.is_object())
    throw Error("{} gives no JSON object", Source);
  if (Root.contains("Version") && Root["Version"] != 1)
    throw Error("{} gives another Version than 1", Source);
  auto Text = [&](const char *Key) {
    return Root[Key].is_string() ? Root[Key].get<std::string>() : "";
  };
  return makeKeys(std::move(Source), Text("AccessKeyId"),
                  Text("SecretAccessKey"),
                  Text(Root.contains("Token") ? "Token" : "SessionToken"),
                  Text("Expiration"));
}

} // namespace ingot::runtime
