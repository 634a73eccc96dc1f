#include "runtime/io/store/Bucket.h"

#include "runtime/abi/Credentials.h"
#include "runtime/io/store/AwsChain.h"
#include "runtime/io/store/AwsProfile.h"
#include "runtime/io/store/Keychain.h"
#include "runtime/io/store/Resource.h"
#include "runtime/io/store/Settings.h"
#include "runtime/io/store/Xml.h"

namespace ingot::runtime {

/// The SHA-256 of the empty body. AWS requires it, and libcurl may not add it.
static constexpr const char *PayloadHeader =
    "x-amz-content-sha256: "
    "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

Bucket::Bucket(std::string Name) : Name(std::move(Name)) {
  if (!isWord(this->Name, "-._"))
    throw Error("'{}' is not the name of a bucket; write s3://BUCKET/KEY, with "
                "wildcards only in the key",
                this->Name);
  AwsProfile Settings = AwsProfile::chosen();
  Endpoint = Settings.endpoint("s3");
  Region = Settings.region();
  CaBundle = Settings.caBundle();
  std::string Payer = firstVariable({"AWS_REQUEST_PAYER"});
  Pays = Payer == "requester";
  if (!Pays && !Payer.empty())
    throw Error("AWS_REQUEST_PAYER takes only 'requester', not '{}'", Payer);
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
  std::string Host = awsHost("s3", region());
  // AWS's certificate covers only one more label, and that in lower case.
  bool InHost =
      Endpoint.empty() && isWord(Name, "-") && abi::lowered(Name) == Name;
  std::string Url = InHost ? fmt::format("https://{}.{}", Name, Host)
                    : Endpoint.empty()
                        ? fmt::format("https://{}/{}", Host, Name)
                        : fmt::format("{}/{}", Endpoint, Name);
  if (InHost || !Key.empty())
    Url += "/" + percentEncode(Key, /*KeepSlashes=*/true);
  return Parameters.empty() ? Url : Url + "?" + encodeQuery(Parameters);
}

/// The rest of a complaint may quote the key and the token.
static std::string codeOf(const HttpResponse &Response) {
  std::string Code;
  visitXml(Response.Complaint, [&](std::string_view Path, const auto &Text) {
    if (Path == "/Error/Code" && isWord(Text, "."))
      Code = Text;
  });
  return Code;
}

/// The variable that holds the part of the keys which \p Code blames, or null.
static const char *blamedVariable(const std::string &Code) {
  if (Code == "InvalidAccessKeyId")
    return "AWS_ACCESS_KEY_ID";
  if (Code == "SignatureDoesNotMatch")
    return "AWS_SECRET_ACCESS_KEY";
  if (Code == "ExpiredToken" || Code == "InvalidToken" ||
      Code == "TokenRefreshRequired")
    return "AWS_SESSION_TOKEN";
  return nullptr;
}

HttpResponse Bucket::get(std::string_view Key, const Query &Parameters,
                         const std::string &Range, const std::string &Shown,
                         const BodySink &Sink) const {
  for (bool Moved = false, Renewed = false;;) {
    AwsKeys Keys = currentKeys();
    HttpRequest Request;
    Request.Name = Shown;
    Request.Range = Range;
    Request.CaBundle = CaBundle;
    Request.Service = "s3";
    Request.Region = region();
    Request.Url = urlOf(Key, Parameters);
    Keys.sign(Request);
    if (!Keys.Id.empty())
      Request.Headers.emplace_back(PayloadHeader);
    if (Pays)
      Request.Headers.emplace_back("x-amz-request-payer: requester");

    HttpResponse Response = httpSend(Request, Sink);
    if (Response.succeeded())
      return Response;
    // A busy metadata service may be why there were no keys.
    bool BlamesKeys = Keys.Id.empty()
                          ? Response.Status == 403
                          : blamedVariable(codeOf(Response)) != nullptr;
    if (std::string Actual = Response.header("x-amz-bucket-region");
        !Moved && Actual != Request.Region && isWord(Actual, "-")) {
      std::scoped_lock Lock(Mutex);
      Region = Actual;
      Moved = true;
    } else if (!Renewed && BlamesKeys && replaceKeys(Keys)) {
      Renewed = true;
    } else {
      return Response;
    }
  }
}

std::string Bucket::advise(long Status, const std::string &Code) const {
  AwsKeys Keys = currentKeys();
  if (const char *Variable = blamedVariable(Code)) {
    bool IsToken = std::string_view(Variable).ends_with("TOKEN");
    if (Keys.Source != FromVariables)
      return fmt::format("; {} the keys of {}", IsToken ? "renew" : "check",
                         Keys.Source);
    return IsToken ? "; renew AWS_SESSION_TOKEN and its keys, or use a profile "
                     "or a role, whose keys are renewed during a run"
                   : fmt::format("; check {}", Variable);
  }
  if (Code == "RequestTimeTooSkewed")
    return "; set this host's clock";
  if (Status == 403 && Keys.Id.empty())
    return fmt::format(
        "; the request had no keys: set AWS_ACCESS_KEY_ID and "
        "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE{}",
        firstVariable({"OMPI_COMM_WORLD_SIZE"}).empty()
            ? ""
            : "\n  mpirun hands a variable to other hosts with -x NAME, and "
              "each host has its own ~/.aws");
  // A bucket whose readers pay refuses just as one that is closed does.
  if (Status == 403)
    return fmt::format("; the keys of {} need s3:GetObject, and for a glob "
                       "s3:ListBucket{}",
                       Keys.Source,
                       Pays ? ""
                            : "\n  if it is a requester-pays bucket, agree to "
                              "pay with AWS_REQUEST_PAYER=requester");
  if (Status / 100 == 3 || Code == "AuthorizationHeaderMalformed")
    return "; check AWS_REGION and AWS_ENDPOINT_URL";
  return "";
}

void Bucket::refuse(const HttpResponse &Response,
                    const std::string &Shown) const {
  std::string Code = codeOf(Response);
  if (Code == "NoSuchBucket")
    throw MissingError("cannot read '{}': there is no bucket '{}' at {}", Shown,
                       Name, Endpoint.empty() ? "AWS" : Endpoint);
  if (Response.Status == 404)
    throw MissingError("'{}' does not exist", Shown);
  throw Error("cannot read '{}': the server answers {}{}{}{}", Shown,
              Response.Status, Code.empty() ? "" : " ", Code,
              advise(Response.Status, Code));
}

} // namespace ingot::runtime
