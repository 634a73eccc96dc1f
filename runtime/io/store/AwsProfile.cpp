#include "runtime/io/store/AwsProfile.h"

#include "runtime/abi/Credentials.h"
#include "runtime/io/store/Settings.h"
#include "runtime/io/store/UrlText.h"
#include "runtime/support/Error.h"

#include <fstream>

namespace ingot::runtime {

using Sections = std::map<std::string, std::map<std::string, std::string>>;

static std::string locate(const char *Variable, const char *Usual) {
  std::string Path = firstVariable({Variable});
  if (Path.empty())
    Path = Usual;
  return Path.starts_with("~/") ? homeFolder() + Path.substr(1) : Path;
}

/// "profile  'a b'" becomes "profile a b".
static std::string normalizeTitle(std::string_view Title) {
  std::string Result;
  for (char Letter : trimmed(Title))
    if (Letter != ' ' && Letter != '\t' && Letter != '"' && Letter != '\'')
      Result += Letter;
    else if (!Result.ends_with(' '))
      Result += ' ';
  return std::string(trimmed(Result));
}

/// Empty if there is no such file. A line that is indented more than a key
/// belongs to that key.
static Sections readSections(const std::string &Path) {
  Sections All;
  Sections::mapped_type *Current = nullptr;
  std::string Outer;
  size_t OuterIndent = 0;
  std::ifstream In(Path);
  unsigned Number = 1;
  for (std::string Whole; std::getline(In, Whole); ++Number) {
    if (Whole.starts_with("\xEF\xBB\xBF"))
      Whole.erase(0, 3);
    std::string_view Line = trimmed(Whole);
    if (Line.empty() || Line.front() == '#' || Line.front() == ';')
      continue;
    if (size_t Close = Line.find(']');
        Line.front() == '[' && Close != std::string_view::npos) {
      Current = &All[normalizeTitle(Line.substr(1, Close - 1))];
      Outer.clear();
      continue;
    }
    size_t Indent = Whole.find_first_not_of(" \t");
    size_t Equals = Line.find_first_of("=:");
    bool IsNested = !Outer.empty() && Indent > OuterIndent;
    if (!Current || (Equals == std::string_view::npos && !IsNested))
      throw Error("line {} of '{}' is neither a [profile] nor a 'name = value' "
                  "under one",
                  Number, Path);
    if (Equals == std::string_view::npos)
      continue;
    std::string Key = abi::lowered(trimmed(Line.substr(0, Equals)));
    (*Current)[IsNested ? fmt::format("{}.{}", Outer, Key) : Key] =
        trimmed(Line.substr(Equals + 1));
    if (!IsNested) {
      Outer = Key;
      OuterIndent = Indent;
    }
  }
  return All;
}

static std::string valueIn(const Sections::mapped_type &Values,
                           const std::string &Key) {
  auto Found = Values.find(Key);
  return Found == Values.end() ? "" : Found->second;
}

AwsProfile AwsProfile::chosen() {
  std::string Name = firstVariable({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"});
  return {Name.empty() ? "default" : Name, "AWS_PROFILE"};
}

AwsProfile::AwsProfile(std::string Name, const std::string &Namer)
    : Name(std::move(Name)) {
  std::string ConfigPath = locate("AWS_CONFIG_FILE", "~/.aws/config");
  std::string KeysPath =
      locate("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials");
  Sections Configs = readSections(ConfigPath), Keys = readSections(KeysPath);
  std::string Title = "profile " + this->Name;
  bool IsDefault = this->Name == "default";
  if (!IsDefault && !Configs.contains(Title) && !Keys.contains(this->Name))
    throw Error("{} names the profile '{}', but on this host '{}' has no "
                "[{}], and '{}' no [{}]",
                Namer, this->Name, ConfigPath, Title, KeysPath, this->Name);
  Config = Configs[IsDefault && !Configs.contains(Title) ? "default" : Title];
  Credentials = Keys[this->Name];
  if (std::string Group = get("services"); !Group.empty()) {
    if (!Configs.contains("services " + Group))
      throw Error("'{}' has no [services {}], which the profile '{}' names",
                  ConfigPath, Group, this->Name);
    Services = Configs["services " + Group];
  }
}

std::string AwsProfile::get(const std::string &Key) const {
  return valueIn(isInCredentials(Key) ? Credentials : Config, Key);
}

bool AwsProfile::isInCredentials(const std::string &Key) const {
  return !valueIn(Credentials, Key).empty();
}

std::string AwsProfile::setting(std::initializer_list<const char *> Variables,
                                const std::string &Key) const {
  std::string Value = firstVariable(Variables);
  return Value.empty() ? get(Key) : Value;
}

std::string AwsProfile::region() const {
  std::string Region = setting({"AWS_REGION", "AWS_DEFAULT_REGION"}, "region");
  if (Region.empty())
    return "us-east-1";
  if (!isWord(Region, "-_"))
    throw Error("AWS_REGION and a profile's region take a name such as "
                "eu-west-1, not '{}'",
                Region);
  return Region;
}

std::string AwsProfile::caBundle() const {
  std::string Bundle = setting({"AWS_CA_BUNDLE"}, "ca_bundle");
  return Bundle.empty() ? firstVariable({"CURL_CA_BUNDLE", "SSL_CERT_FILE"})
                        : Bundle;
}

std::string AwsProfile::endpoint(const std::string &Service) const {
  if (abi::lowered(setting({"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"},
                           "ignore_configured_endpoint_urls")) == "true")
    return "";
  std::string Own = "AWS_ENDPOINT_URL_";
  for (char Letter : Service)
    Own += static_cast<char>(std::toupper(Letter));
  std::string Endpoint = firstVariable({Own.c_str(), "AWS_ENDPOINT_URL"});
  if (Endpoint.empty())
    Endpoint = valueIn(Services, Service + ".endpoint_url");
  if (Endpoint.empty())
    Endpoint = get("endpoint_url");

  abi::UrlParts Parts(Endpoint);
  std::string Scheme = abi::lowered(Parts.Scheme);
  if (!Endpoint.empty() &&
      ((Scheme != "http://" && Scheme != "https://") || !Parts.User.empty() ||
       !Parts.Query.empty() || Parts.Place.empty()))
    throw Error("{}, AWS_ENDPOINT_URL and a profile's endpoint_url take "
                "https://HOST[:PORT] or http://HOST[:PORT], with no user and "
                "no query",
                Own);
  return Endpoint.substr(0, Endpoint.find_last_not_of('/') + 1);
}

std::string awsHost(const std::string &Service, const std::string &Region) {
  return fmt::format("{}.{}.amazonaws.com{}", Service, Region,
                     Region.starts_with("cn-") ? ".cn" : "");
}

} // namespace ingot::runtime
