#include "runtime/io/store/AwsChain.h"

#include "runtime/io/store/AwsServices.h"
#include "runtime/io/store/Settings.h"
#include "runtime/io/store/Shell.h"

#include <set>

namespace ingot::runtime {

static std::string secretVariable(const char *Name) {
  std::string Value = firstVariable({Name});
  if (Value.find_first_of("\r\n") != std::string::npos)
    throw Error("{} holds a line break; remove it", Name);
  return Value;
}

static std::optional<AwsKeys> fromVariables() {
  std::string Id = secretVariable("AWS_ACCESS_KEY_ID");
  std::string Secret = secretVariable("AWS_SECRET_ACCESS_KEY");
  if (Id.empty() != Secret.empty())
    throw Error("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
                "neither");
  if (Id.empty())
    return std::nullopt;
  return makeKeys(std::string(FromVariables), Id, Secret,
                  secretVariable("AWS_SESSION_TOKEN"));
}

static std::string describe(const AwsProfile &Profile) {
  return fmt::format("the profile '{}'", Profile.name());
}

static std::optional<AwsKeys> storedIn(const AwsProfile &Profile) {
  std::string Id = Profile.get("aws_access_key_id");
  if (Id.empty())
    return std::nullopt;
  // A token in one file does not belong to keys in the other.
  bool HasToken = Profile.isInCredentials("aws_access_key_id") ==
                  Profile.isInCredentials("aws_session_token");
  return makeKeys(describe(Profile), Id, Profile.get("aws_secret_access_key"),
                  HasToken ? Profile.get("aws_session_token") : "");
}

/// What needs a person, a browser or a device is left to AWS's own command.
static void refuseIfSet(const AwsProfile &Profile,
                        std::initializer_list<const char *> Keys) {
  for (const char *Key : Keys)
    if (!Profile.get(Key).empty())
      throw Error("{} has {}, which Ingot cannot sign in with; set AWS_PROFILE "
                  "to a new profile that has\n  credential_process = aws "
                  "configure export-credentials --profile {} --format process",
                  describe(Profile), Key, Profile.name());
}

namespace {

/// Follows profiles from the chosen one, whose settings hold throughout.
class Chain {
public:
  AwsKeys run();

private:
  std::optional<AwsKeys> fromProfile(const AwsProfile &Profile);
  AwsKeys fromRole(const AwsProfile &Profile);
  AwsKeys findCaller(const AwsProfile &Profile);

  AwsProfile Chosen = AwsProfile::chosen();
  std::set<std::string> Visited;
};

} // namespace

/// The keys with which \p Profile assumes its role.
AwsKeys Chain::findCaller(const AwsProfile &Profile) {
  std::string Parent = Profile.get("source_profile");
  std::string Kind = Profile.get("credential_source");
  if (Parent.empty() == Kind.empty())
    throw Error("{} has role_arn, so it needs just one of source_profile, "
                "credential_source and web_identity_token_file",
                describe(Profile));
  std::optional<AwsKeys> Keys;
  if (!Parent.empty()) {
    AwsProfile Source(Parent, describe(Profile));
    // Stored keys come first here, so that a profile can be its own source.
    Keys = storedIn(Source);
    if (!Keys)
      Keys = fromProfile(Source);
  } else if (Kind == "Environment") {
    Keys = fromVariables();
  } else if (Kind == "EcsContainer") {
    Keys = askContainer(Chosen);
  } else if (Kind == "Ec2InstanceMetadata") {
    Keys = askInstance(Chosen);
  } else {
    throw Error("the credential_source of {} must be Environment, EcsContainer "
                "or Ec2InstanceMetadata",
                describe(Profile));
  }
  if (!Keys)
    throw Error("{} takes its keys from '{}', which has none",
                describe(Profile), Parent + Kind);
  return *Keys;
}

AwsKeys Chain::fromRole(const AwsProfile &Profile) {
  if (!Visited.insert(Profile.name()).second)
    throw Error("source_profile leads from {} back to it", describe(Profile));
  refuseIfSet(Profile, {"mfa_serial"});
  AwsRole Role{Profile.get("role_arn"), Profile.get("role_session_name"),
               Profile.get("external_id"), Profile.get("duration_seconds")};
  std::string TokenFile = Profile.get("web_identity_token_file");
  return TokenFile.empty() ? assumeRole(Chosen, Role, findCaller(Profile))
                           : assumeWebIdentity(Chosen, Role, TokenFile);
}

std::optional<AwsKeys> Chain::fromProfile(const AwsProfile &Profile) {
  if (!Profile.get("role_arn").empty())
    return fromRole(Profile);
  if (Profile.isInCredentials("aws_access_key_id"))
    return storedIn(Profile);
  // Tools that sign in with SSO often add a process to the same profile.
  if (std::string Command = Profile.get("credential_process");
      !Command.empty()) {
    std::string Source = "the credential_process of " + describe(Profile);
    return parseKeys(Source, readCommand(Command, Source, LongestKeys));
  }
  refuseIfSet(Profile, {"sso_session", "sso_start_url", "login_session"});
  return storedIn(Profile);
}

AwsKeys Chain::run() {
  if (std::optional<AwsKeys> Keys = fromVariables())
    return *Keys;
  bool AssumesRole = !Chosen.get("role_arn").empty() &&
                     Chosen.get("web_identity_token_file").empty() &&
                     !(Chosen.get("source_profile").empty() &&
                       Chosen.get("credential_source").empty());
  if (std::string TokenFile = firstVariable({"AWS_WEB_IDENTITY_TOKEN_FILE"});
      !TokenFile.empty() && !AssumesRole) {
    AwsRole Role{Chosen.setting({"AWS_ROLE_ARN"}, "role_arn"),
                 Chosen.setting({"AWS_ROLE_SESSION_NAME"}, "role_session_name"),
                 "", ""};
    if (Role.Arn.empty())
      throw Error("AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN beside it");
    return assumeWebIdentity(Chosen, Role, TokenFile);
  }
  std::optional<AwsKeys> Keys = fromProfile(Chosen);
  if (!Keys)
    Keys = askContainer(Chosen);
  if (!Keys)
    Keys = askInstance(Chosen);
  return Keys.value_or(AwsKeys());
}

AwsKeys findAwsKeys() {
  return flagVariable("AWS_NO_SIGN_REQUEST") ? AwsKeys() : Chain().run();
}

} // namespace ingot::runtime
