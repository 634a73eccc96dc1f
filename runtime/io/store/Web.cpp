#include "runtime/io/store/Web.h"

#include "runtime/io/store/Resource.h"
#include "runtime/io/store/Settings.h"
#include "runtime/io/store/Workers.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

namespace ingot::runtime {
namespace {

class WebResource final : public Resource {
public:
  explicit WebResource(std::string Url) : Url(std::move(Url)) {}

  std::string identity() const override;
  std::string name() const { return abi::UrlParts(Url).shown(); }

private:
  HttpResponse get(const std::string &Range,
                   const BodySink &Sink) const override;
  [[noreturn]] void refuse(const HttpResponse &Response) const override;

  std::string Url;
};

} // namespace

static constexpr uint64_t LongestRange = 1000000;

/// Whether the parameter \p Name, among \p All, only signs the URL. Short names
/// count only beside the rest of their scheme, since elsewhere they may choose
/// the object. All are in lower case.
static bool isOfSignature(std::string_view Name,
                          const std::vector<std::string> &All) {
  auto Has = [&](const char *Other) {
    return std::ranges::count(All, Other) != 0;
  };
  auto IsAmong = [&](std::string_view Names) {
    return std::ranges::count(split(Names, ' '), Name) != 0;
  };
  if (Name.starts_with("x-amz-") || Name.starts_with("x-goog-"))
    return true;
  // Azure's shared access signatures.
  if (Has("sig") && Has("sv"))
    return IsAmong("sig sv ss srt sr sp st se si sip spr sdd ses skoid sktid "
                   "skt ske sks skv saoid suoid scid");
  // CloudFront's, and the older ones of S3 and its like.
  return Has("signature") && (Has("expires") || Has("policy")) &&
         IsAmong("signature expires policy key-pair-id keyname awsaccesskeyid "
                 "googleaccessid ossaccesskeyid security-token");
}

/// A query may choose the object, except for a signature, which is new each
/// time. And a server may show each user another object.
std::string WebResource::identity() const {
  abi::UrlParts Parts(Url);
  std::string Identity = fmt::format(
      "{} {}", Parts.User.substr(0, Parts.User.find(':')), Parts.shown());
  std::vector<std::string_view> Pairs =
      split(Parts.Query.substr(!Parts.Query.empty()), '&');
  std::vector<std::string> Names;
  Names.reserve(Pairs.size());
  for (std::string_view Pair : Pairs)
    Names.push_back(abi::lowered(Pair.substr(0, Pair.find('='))));
  for (size_t I = 0; I < Pairs.size(); ++I)
    if (!isOfSignature(Names[I], Names))
      Identity += fmt::format(" {}", Pairs[I]);
  return Identity;
}

HttpResponse WebResource::get(const std::string &Range,
                              const BodySink &Sink) const {
  HttpRequest Request;
  Request.Url = fmt::to_string(fmt::join(split(Url, ' '), "%20"));
  Request.Name = name();
  Request.Range = Range;
  Request.CaBundle = firstVariable({"CURL_CA_BUNDLE", "SSL_CERT_FILE"});
  Request.FollowRedirects = true;
  return httpSend(Request, Sink);
}

void WebResource::refuse(const HttpResponse &Response) const {
  long Status = Response.Status;
  if (Status == 404 || Status == 410)
    throw MissingError("'{}' does not exist (the server answers {})", name(),
                       Status);
  throw Error("cannot read '{}': the server answers {}{}", name(), Status,
              Status == 401 || Status == 403
                  ? "; the URL's credentials are missing, wrong or expired"
                  : "");
}

/// \p Place with each number of its range, or else only \p Place.
static std::vector<std::string> expandRange(std::string_view Place,
                                            const std::string &Name) {
  size_t Open = Place.find('[', Place.find('/'));
  size_t Close = Place.find(']', Open);
  if (Close == std::string_view::npos)
    return {std::string(Place)};
  std::vector<std::string_view> Ends =
      split(Place.substr(Open + 1, Close - Open - 1), '-');
  std::optional<uint32_t> First = parseNumber<uint32_t>(Ends.front());
  std::optional<uint32_t> Last = parseNumber<uint32_t>(Ends.back());
  if (Ends.size() != 2 || !First || !Last || *Last < *First ||
      *Last - *First >= LongestRange ||
      Place.find('[', Close) != std::string_view::npos)
    throw Error("'{}' may hold one rising range of at most {} numbers, such as "
                "[000-127]; write a plain bracket as %5B",
                Name, LongestRange);
  std::vector<std::string> Places;
  for (uint64_t Number = *First; Number <= *Last; ++Number)
    Places.push_back(fmt::format("{}{:0{}}{}", Place.substr(0, Open), Number,
                                 Ends.front().size(), Place.substr(Close + 1)));
  return Places;
}

std::vector<Object> findOnWeb(const abi::UrlParts &Url) {
  if (Url.Place.find('*') != std::string_view::npos)
    throw Error("'{}' is a glob, but a web server lists nothing; give a range "
                "of numbers, such as part-[000-127].npy",
                Url.shown());
  if (Url.User.find_first_of("/?#") != std::string_view::npos)
    throw Error("the password of '{}' must have '/', '?' and '#' written as "
                "%2F, %3F and %23",
                Url.shown());
  std::vector<std::string> Places = expandRange(Url.Place, Url.shown());
  std::vector<Object> Found(Places.size());
  forEachAtOnce(Places.size(), [&](size_t I) {
    auto Source = std::make_shared<WebResource>(
        fmt::format("{}{}{}{}", Url.Scheme, Url.User, Places[I], Url.Query));
    Found[I] = Resource::describe(Source, Source->name());
  });
  return Found;
}

} // namespace ingot::runtime
