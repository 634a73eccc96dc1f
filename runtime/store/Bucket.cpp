#include "runtime/store/Bucket.h"

#include "runtime/abi/Credentials.h"
#include "runtime/store/Resource.h"
#include "runtime/store/Settings.h"
#include "runtime/store/Xml.h"

namespace ingot::runtime {

/// The SHA-256 of the empty body. AWS requires it, and libcurl may not add it.
static constexpr const char *PayloadHeader =
    "x-amz-content-sha256: "
    "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

static bool isWordLetter(char Letter, std::string_view Others) {
  return (Letter >= 'a' && Letter <= 'z') || (Letter >= 'A' && Letter <= 'Z') ||
         (Letter >= '0' && Letter <= '9') ||
         Others.find(Letter) != std::string_view::npos;
}

static bool isWord(std::string_view Text, std::string_view Others) {
  return !Text.empty() && std::ranges::all_of(Text, [&](char Letter) {
    return isWordLetter(Letter, Others);
  });
}

/// libcurl signs the URL as it is, so it must be in AWS's canonical form.
static std::string percentEncode(std::string_view Text, bool KeepSlashes) {
  std::string Result;
  for (char Letter : Text)
    Result += isWordLetter(Letter, KeepSlashes ? "-._~/" : "-._~")
                  ? std::string(1, Letter)
                  : fmt::format("%{:02X}", static_cast<uint8_t>(Letter));
  return Result;
}

static std::string secretVariable(const char *Name) {
  std::string Value = firstVariable({Name});
  if (Value.find_first_of("\r\n") != std::string::npos)
    throw Error("{} holds a line break; remove it", Name);
  return Value;
}

static std::string chooseEndpoint() {
  std::string Endpoint =
      firstVariable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  abi::UrlParts Parts(Endpoint);
  std::string Scheme = abi::lowered(Parts.Scheme);
  if (!Endpoint.empty() &&
      ((Scheme != "http://" && Scheme != "https://") || !Parts.User.empty() ||
       !Parts.Query.empty() || Parts.Place.empty()))
    throw Error("AWS_ENDPOINT_URL_S3 and AWS_ENDPOINT_URL take "
                "https://HOST[:PORT] or http://HOST[:PORT], with no user and "
                "no query");
  return Endpoint.substr(0, Endpoint.find_last_not_of('/') + 1);
}

Bucket::Bucket(std::string Name)
    : Name(std::move(Name)), Endpoint(chooseEndpoint()),
      Region(firstVariable({"AWS_REGION", "AWS_DEFAULT_REGION"})) {
  if (!isWord(this->Name, "-._"))
    throw Error("'{}' is not the name of a bucket; write s3://BUCKET/KEY, with "
                "wildcards only in the key",
                this->Name);
  if (Region.empty())
    Region = "us-east-1";
  if (!isWord(Region, "-_"))
    throw Error("AWS_REGION takes a name such as eu-west-1, not '{}'", Region);

  Common.KeyId = secretVariable("AWS_ACCESS_KEY_ID");
  Common.Secret = secretVariable("AWS_SECRET_ACCESS_KEY");
  if (Common.KeyId.empty() != Common.Secret.empty())
    throw Error("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
                "neither for a public bucket");
  Common.CaBundle =
      firstVariable({"AWS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"});
  if (Common.KeyId.empty())
    return;
  Common.Headers.emplace_back(PayloadHeader);
  if (std::string Token = secretVariable("AWS_SESSION_TOKEN"); !Token.empty())
    Common.Headers.push_back("x-amz-security-token: " + Token);
}

std::string Bucket::nameOf(std::string_view Key) const {
  return fmt::format("s3://{}/{}", Name, Key);
}

std::string Bucket::identityOf(std::string_view Key) const {
  return fmt::format("{} {}", Endpoint, nameOf(Key));
}

std::string Bucket::region() const {
  std::scoped_lock Lock(Mutex);
  return Region;
}

std::string Bucket::urlOf(std::string_view Key, const Query &Parameters) const {
  std::string Place = region();
  std::string Host = fmt::format("s3.{}.amazonaws.com{}", Place,
                                 Place.starts_with("cn-") ? ".cn" : "");
  // AWS's certificate covers only one more label, and that in lower case.
  bool InHost =
      Endpoint.empty() && isWord(Name, "-") && abi::lowered(Name) == Name;
  std::string Url = InHost ? fmt::format("https://{}.{}", Name, Host)
                    : Endpoint.empty()
                        ? fmt::format("https://{}/{}", Host, Name)
                        : fmt::format("{}/{}", Endpoint, Name);
  if (InHost || !Key.empty())
    Url += "/" + percentEncode(Key, /*KeepSlashes=*/true);
  char Separator = '?';
  for (const auto &[Parameter, Value] : Parameters) {
    Url += fmt::format("{}{}={}", Separator, Parameter,
                       percentEncode(Value, /*KeepSlashes=*/false));
    Separator = '&';
  }
  return Url;
}

HttpResponse Bucket::get(std::string_view Key, const Query &Parameters,
                         const std::string &Range, const std::string &Shown,
                         const BodySink &Sink) const {
  HttpRequest Request = Common;
  Request.Name = Shown;
  Request.Range = Range;
  auto Send = [&] {
    Request.Region = region();
    Request.Url = urlOf(Key, Parameters);
    return httpGet(Request, Sink);
  };
  HttpResponse Response = Send();
  std::string Actual = Response.header("x-amz-bucket-region");
  if (Response.succeeded() || Actual == Request.Region || !isWord(Actual, "-"))
    return Response;
  {
    std::scoped_lock Lock(Mutex);
    Region = Actual;
  }
  return Send();
}

void Bucket::refuse(const HttpResponse &Response,
                    const std::string &Shown) const {
  // The rest of a complaint may quote the key and the token.
  std::string Code;
  visitXml(Response.Complaint, [&](std::string_view Path, const auto &Text) {
    if (Path == "/Error/Code" && isWord(Text, "."))
      Code = Text;
  });
  if (Code == "NoSuchBucket")
    throw MissingError("cannot read '{}': there is no bucket '{}' at {}", Shown,
                       Name, Endpoint.empty() ? "AWS" : Endpoint);
  if (Response.Status == 404)
    throw MissingError("'{}' does not exist", Shown);

  const char *Remedy = "";
  if (Code == "InvalidAccessKeyId")
    Remedy = "; check AWS_ACCESS_KEY_ID";
  else if (Code == "SignatureDoesNotMatch")
    Remedy = "; check AWS_SECRET_ACCESS_KEY";
  else if (Code == "ExpiredToken" || Code == "InvalidToken")
    Remedy = "; renew AWS_SESSION_TOKEN and its keys";
  else if (Code == "RequestTimeTooSkewed")
    Remedy = "; set this host's clock";
  else if (Response.Status == 403 && Common.KeyId.empty())
    Remedy = "; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (profiles and "
             "instance roles are not read)";
  else if (Response.Status == 403)
    Remedy = "; the keys need s3:GetObject, and for a glob s3:ListBucket";
  else if (Response.Status / 100 == 3 || Code == "AuthorizationHeaderMalformed")
    Remedy = "; check AWS_REGION and AWS_ENDPOINT_URL";
  throw Error("cannot read '{}': the server answers {}{}{}{}", Shown,
              Response.Status, Code.empty() ? "" : " ", Code, Remedy);
}

} // namespace ingot::runtime
