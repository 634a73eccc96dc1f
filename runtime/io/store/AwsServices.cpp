#include "runtime/io/store/AwsServices.h"

#include "runtime/abi/Credentials.h"
#include "runtime/io/store/Settings.h"
#include "runtime/io/store/UrlText.h"
#include "runtime/io/store/Xml.h"
#include "runtime/support/File.h"
#include "runtime/support/Text.h"

#include <arpa/inet.h>

#include <ctime>

namespace ingot::runtime {

/// Its issuer replaces such a file now and then, so it is read for each use.
static std::string readToken(const std::string &Path, const char *Setting) {
  try {
    return std::string(trimmed(asText(readFile(Path).Bytes)));
  } catch (const Error &Failure) {
    throw Error("{}; check {}", Failure.what(), Setting);
  }
}

static AwsKeys askSts(const AwsProfile &Settings, const AwsRole &Role,
                      Query Parameters, const AwsKeys &Caller) {
  Parameters.insert(
      {{"Version", "2011-06-15"},
       {"RoleArn", Role.Arn},
       {"RoleSessionName", Role.Session.empty()
                               ? fmt::format("ingot-{}", std::time(nullptr))
                               : Role.Session},
       {"DurationSeconds", Role.Seconds}});
  std::erase_if(Parameters,
                [](const auto &Each) { return Each.second.empty(); });
  HttpRequest Request;
  Request.Region = Settings.region();
  Request.Service = "sts";
  std::string Endpoint = Settings.endpoint("sts");
  Request.Name = Request.Url =
      (Endpoint.empty() ? "https://" + awsHost("sts", Request.Region)
                        : Endpoint) +
      "/";
  Request.Method = "POST";
  Request.Body = encodeQuery(Parameters);
  Request.CaBundle = Settings.caBundle();
  Caller.sign(Request);

  std::string Document;
  HttpResponse Response = httpSend(Request, appendTo(Document, LongestKeys));
  std::map<std::string_view, std::string> Fields = {{"Code", ""},
                                                    {"AccessKeyId", ""},
                                                    {"SecretAccessKey", ""},
                                                    {"SessionToken", ""},
                                                    {"Expiration", ""}};
  visitXml(Response.succeeded() ? Document : Response.Complaint,
           [&](std::string_view Path, const std::string &Text) {
             if (auto Field = Fields.find(Path.substr(Path.rfind('/') + 1));
                 Field != Fields.end())
               Field->second = trimmed(Text);
           });
  std::string Source = fmt::format("the role '{}'", Role.Arn);
  if (Response.succeeded())
    return makeKeys(Source, Fields["AccessKeyId"], Fields["SecretAccessKey"],
                    Fields["SessionToken"], Fields["Expiration"]);

  // The rest of a complaint may quote the token.
  std::string Code = isWord(Fields["Code"], ".") ? Fields["Code"] : "";
  std::string Message =
      fmt::format("cannot assume {}: STS answers {} {}", Source,
                  Response.Status, Code.empty() ? "with no cause" : Code);
  if (Code == "Throttling" || Code == "IDPCommunicationError")
    throw PassingError("{}", Message);
  throw Error("{}; check {}, and that the role trusts it", Message,
              Caller.Id.empty() ? "the web identity token" : Caller.Source);
}

AwsKeys assumeRole(const AwsProfile &Settings, const AwsRole &Role,
                   const AwsKeys &Caller) {
  return askSts(Settings, Role,
                {{"Action", "AssumeRole"}, {"ExternalId", Role.ExternalId}},
                Caller);
}

AwsKeys assumeWebIdentity(const AwsProfile &Settings, const AwsRole &Role,
                          const std::string &TokenFile) {
  return askSts(
      Settings, Role,
      {{"Action", "AssumeRoleWithWebIdentity"},
       {"WebIdentityToken",
        readToken(TokenFile,
                  "AWS_WEB_IDENTITY_TOKEN_FILE or web_identity_token_file")}},
      {});
}

/// Plain http may carry keys only from loopback, or from ECS's or EKS's agent.
static bool isFitForKeys(const std::string &Uri) {
  abi::UrlParts Url(Uri);
  std::string Scheme = abi::lowered(Url.Scheme);
  if (Scheme != "http://")
    return Scheme == "https://";
  std::string_view Place = Url.Place;
  std::string Host = abi::lowered(
      Place.substr(0, Place.starts_with('[') ? Place.find(']') + 1
                                             : Place.find_first_of(":/")));
  if (in_addr Address{}; ::inet_pton(AF_INET, Host.c_str(), &Address) == 1)
    return Host.starts_with("127.") || Host == "169.254.170.2" ||
           Host == "169.254.170.23";
  return Host == "localhost" || Host == "[::1]" || Host == "[fd00:ec2::23]";
}

std::optional<AwsKeys> askContainer(const AwsProfile &Settings) {
  std::string Path = firstVariable({"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"});
  HttpRequest Request;
  Request.Url = Path.empty()
                    ? firstVariable({"AWS_CONTAINER_CREDENTIALS_FULL_URI"})
                    : "http://169.254.170.2" + Path;
  if (Request.Url.empty())
    return std::nullopt;
  if (!isFitForKeys(Request.Url))
    throw Error("AWS_CONTAINER_CREDENTIALS_FULL_URI takes an https URL, or an "
                "http one of loopback or of ECS's or EKS's agent");
  // The path is itself a secret on ECS.
  std::string Source = "the container's credentials endpoint";
  Request.Name = Source;
  Request.CaBundle = Settings.caBundle();
  if (abi::lowered(Request.Url).starts_with("http:"))
    Request.LocalTimeout = 5;
  constexpr const char *TokenVariable =
      "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE";
  std::string File = firstVariable({TokenVariable});
  std::string Token = File.empty()
                          ? firstVariable({"AWS_CONTAINER_AUTHORIZATION_TOKEN"})
                          : readToken(File, TokenVariable);
  if (Token.find_first_of("\r\n") != std::string::npos)
    throw Error("the container's authorization token holds a line break");
  if (!Token.empty())
    Request.Headers.push_back("Authorization: " + Token);

  std::string Json;
  HttpResponse Response = httpSend(Request, appendTo(Json, LongestKeys));
  if (!Response.succeeded())
    throw Error("{} answers {}; check the variables AWS_CONTAINER_*", Source,
                Response.Status);
  return parseKeys(Source, Json);
}

static std::string findMetadataService(const AwsProfile &Settings) {
  std::string Endpoint = Settings.setting({"AWS_EC2_METADATA_SERVICE_ENDPOINT"},
                                          "ec2_metadata_service_endpoint");
  if (!Endpoint.empty())
    return Endpoint.substr(0, Endpoint.find_last_not_of('/') + 1);
  std::string Mode =
      Settings.setting({"AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE"},
                       "ec2_metadata_service_endpoint_mode");
  return abi::lowered(Mode) == "ipv6" ? "http://[fd00:ec2::254]"
                                      : "http://169.254.169.254";
}

/// Nothing if the service refuses, or stays silent.
static std::optional<std::string> askMetadata(const HttpRequest &Request) {
  for (unsigned Left =
           countVariable("AWS_METADATA_SERVICE_NUM_ATTEMPTS", 1, 1000);
       ;) {
    try {
      std::string Text;
      if (httpSend(Request, appendTo(Text, LongestKeys)).succeeded())
        return std::string(trimmed(Text));
      return std::nullopt;
    } catch (const PassingError &) {
      if (--Left == 0)
        return std::nullopt;
    }
  }
}

std::optional<AwsKeys> askInstance(const AwsProfile &Settings) {
  if (flagVariable("AWS_EC2_METADATA_DISABLED"))
    return std::nullopt;
  std::string Endpoint = findMetadataService(Settings);
  HttpRequest Request;
  Request.Name = Endpoint;
  Request.LocalTimeout = countVariable("AWS_METADATA_SERVICE_TIMEOUT", 1, 3600);

  // Version 2 opens a session. Its answer may not reach a container, which
  // version 1 then serves.
  HttpRequest Opening = Request;
  Opening.Method = "PUT";
  Opening.Url = Endpoint + "/latest/api/token";
  Opening.Headers = {"x-aws-ec2-metadata-token-ttl-seconds: 60"};
  if (std::optional<std::string> Session = askMetadata(Opening);
      Session && isWord(*Session, "-_=+/."))
    Request.Headers = {"x-aws-ec2-metadata-token: " + *Session};
  else if (abi::lowered(Settings.setting({"AWS_EC2_METADATA_V1_DISABLED"},
                                         "ec2_metadata_v1_disabled")) == "true")
    return std::nullopt;

  Request.Url = Endpoint + "/latest/meta-data/iam/security-credentials/";
  std::optional<std::string> Role = askMetadata(Request);
  if (!Role || !isWord(*Role, "+=,.@_-"))
    return std::nullopt;
  Request.Url += *Role;
  std::string Source = fmt::format("the instance's role '{}'", *Role);
  if (std::optional<std::string> Json = askMetadata(Request))
    return parseKeys(Source, *Json);
  throw PassingError("the metadata service gives no keys for {}", Source);
}

} // namespace ingot::runtime
