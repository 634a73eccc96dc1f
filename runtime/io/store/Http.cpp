#include "runtime/io/store/Http.h"

#include "runtime/abi/Credentials.h"
#include "runtime/io/store/Settings.h"
#include "runtime/io/store/UrlText.h"
#include "runtime/io/store/Workers.h"
#include "runtime/support/SharedObject.h"
#include "runtime/support/Text.h"

#include <curl/curl.h>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <random>

using namespace std::chrono;

namespace ingot::runtime {
namespace {

struct Curl : SharedObject {
  Curl();

  INGOT_IMPORT(Cleanup, curl_easy_cleanup);
  INGOT_IMPORT(Init, curl_easy_init);
  INGOT_IMPORT(Perform, curl_easy_perform);
  INGOT_IMPORT(Reset, curl_easy_reset);
  INGOT_IMPORT(SetOption, curl_easy_setopt);
  INGOT_IMPORT(Describe, curl_easy_strerror);
  INGOT_IMPORT(ParseDate, curl_getdate);
  INGOT_IMPORT(GlobalInit, curl_global_init);
  INGOT_IMPORT(Append, curl_slist_append);
  INGOT_IMPORT(FreeList, curl_slist_free_all);

  /// Handles that no request is using, kept for their open connections.
  std::vector<CURL *> Idle;
  std::mutex Mutex;
  std::atomic<bool> EverAnswered = false;
};

/// One request, and the handle that it has borrowed.
class Transfer {
public:
  Transfer(const HttpRequest &Request, const BodySink &Sink);
  Transfer(const Transfer &) = delete;
  Transfer &operator=(const Transfer &) = delete;
  ~Transfer();

  HttpResponse perform();

private:
  template <typename T>
  void set(CURLoption Option, T Value);
  void configure();
  void receiveHeader(std::string_view Line);
  void receiveBody(std::string_view Piece);
  seconds askedRest() const;
  [[noreturn]] void fail(CURLcode Outcome) const;

  /// No exception may cross libcurl. False tells it to stop.
  template <typename Action>
  bool guarded(Action Act) noexcept;
  template <void (Transfer::*Receive)(std::string_view)>
  static size_t callback(char *Data, size_t, size_t Size, void *Self);

  Curl &Api;
  const HttpRequest &Request;
  const BodySink &Sink;
  CURL *Handle = nullptr;
  curl_slist *Headers = nullptr;
  HttpResponse Response;
  bool Satisfied = false;
  bool Completed = false;
  std::exception_ptr Failure;
  std::array<char, CURL_ERROR_SIZE> Cause{};
};

} // namespace

static void *openCurl() {
  std::string Reasons;
  for (const char *File : {"libcurl.so.4", "libcurl-gnutls.so.4"})
    if (void *Handle = SharedObject::open(File, Reasons))
      return Handle;
  throw Error("URLs need libcurl, which cannot be loaded; install it (on "
              "Debian, libcurl4), or download the data yourself{}",
              Reasons);
}

Curl::Curl() : SharedObject(openCurl(), "libcurl") {
  if (CURLcode Outcome = GlobalInit(CURL_GLOBAL_DEFAULT); Outcome != CURLE_OK)
    throw Error("libcurl does not start: {}", Describe(Outcome));
}

/// Never destroyed: the TLS library may have shut down by then.
static Curl &curl() {
  static Curl &Loaded = *new Curl;
  return Loaded;
}

std::string HttpResponse::header(const std::string &Name) const {
  auto Found = Headers.find(Name);
  return Found == Headers.end() ? "" : Found->second;
}

Transfer::Transfer(const HttpRequest &Request, const BodySink &Sink)
    : Api(curl()), Request(Request), Sink(Sink) {
  std::scoped_lock Lock(Api.Mutex);
  if (Api.Idle.empty()) {
    Handle = Api.Init();
  } else {
    Handle = Api.Idle.back();
    Api.Idle.pop_back();
  }
  if (!Handle)
    throw std::bad_alloc();
}

Transfer::~Transfer() {
  // A handle whose transfer broke off may refuse options, even once reset.
  (Completed ? Api.Reset : Api.Cleanup)(Handle);
  Api.FreeList(Headers);
  std::scoped_lock Lock(Api.Mutex);
  if (Completed)
    Api.Idle.push_back(Handle);
}

template <typename T>
void Transfer::set(CURLoption Option, T Value) {
  if (CURLcode Outcome = Api.SetOption(Handle, Option, Value);
      Outcome != CURLE_OK)
    throw Error("cannot read '{}': it takes libcurl 7.85 or later ({})",
                Request.Name, Api.Describe(Outcome));
}

template <typename Action>
bool Transfer::guarded(Action Act) noexcept {
  try {
    Act();
  } catch (...) {
    Failure = std::current_exception();
  }
  return !Failure && !Satisfied;
}

template <void (Transfer::*Receive)(std::string_view)>
size_t Transfer::callback(char *Data, size_t, size_t Size, void *Self) {
  auto *This = static_cast<Transfer *>(Self);
  return This->guarded([&] { (This->*Receive)({Data, Size}); }) ? Size : 0;
}

void Transfer::configure() {
  long Patience = storeTimeout().count();
  set(CURLOPT_URL, Request.Url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_USERAGENT, "ingot");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, Patience);
  set(CURLOPT_LOW_SPEED_TIME, Patience);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_BUFFERSIZE, 1L << 18);
  set(CURLOPT_ERRORBUFFER, Cause.data());
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  if (Request.FollowRedirects) {
    bool Secure = abi::lowered(Request.Url).starts_with("https:");
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, 10L);
    set(CURLOPT_REDIR_PROTOCOLS_STR, Secure ? "https" : "http,https");
  } else {
    set(CURLOPT_PATH_AS_IS, 1L);
  }
  if (Request.LocalTimeout) {
    set(CURLOPT_PROXY, "");
    set(CURLOPT_TIMEOUT, static_cast<long>(*Request.LocalTimeout));
  }
  if (Request.Method != "GET") {
    set(CURLOPT_CUSTOMREQUEST, Request.Method.c_str());
    set(CURLOPT_POSTFIELDS, Request.Body.c_str());
  }
  if (!Request.Range.empty())
    set(CURLOPT_RANGE, Request.Range.c_str());
  if (!Request.CaBundle.empty())
    set(CURLOPT_CAINFO, Request.CaBundle.c_str());
  if (!Request.KeyId.empty()) {
    set(CURLOPT_USERNAME, Request.KeyId.c_str());
    set(CURLOPT_PASSWORD, Request.Secret.c_str());
    set(CURLOPT_AWS_SIGV4,
        fmt::format("aws:amz:{}:{}", Request.Region, Request.Service).c_str());
  }
  for (const std::string &Header : Request.Headers)
    Headers = Api.Append(Headers, Header.c_str());
  set(CURLOPT_HTTPHEADER, Headers);

  set(CURLOPT_HEADERFUNCTION, &callback<&Transfer::receiveHeader>);
  set(CURLOPT_WRITEFUNCTION, &callback<&Transfer::receiveBody>);
  curl_xferinfo_callback Poll = [](void *Self, auto...) -> int {
    return !static_cast<Transfer *>(Self)->guarded(checkNotStopped);
  };
  set(CURLOPT_XFERINFOFUNCTION, Poll);
  set(CURLOPT_NOPROGRESS, 0L);
  for (CURLoption Option :
       {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_XFERINFODATA})
    set(Option, this);
}

void Transfer::receiveHeader(std::string_view Line) {
  // Each redirect starts another response.
  if (Line.starts_with("HTTP/")) {
    if (!Request.LocalTimeout)
      Api.EverAnswered = true;
    Response = {};
    Response.Status =
        parseNumber<long>(Line.substr(Line.find(' ') + 1, 3)).value_or(0);
  } else if (size_t Colon = Line.find(':'); Colon != std::string_view::npos) {
    Response.Headers[abi::lowered(Line.substr(0, Colon))] =
        trimmed(Line.substr(Colon + 1));
  }
}

void Transfer::receiveBody(std::string_view Piece) {
  constexpr size_t LongestComplaint = 1 << 16;
  if (Response.succeeded()) {
    Satisfied = !Sink(Response, Piece);
    return;
  }
  Response.Complaint += Piece;
  Satisfied = Response.Complaint.size() > LongestComplaint;
}

void Transfer::fail(CURLcode Outcome) const {
  std::string Message =
      fmt::format("cannot read '{}': {}", Request.Name,
                  abi::withoutCredentials(
                      Cause[0] != '\0' ? Cause.data() : Api.Describe(Outcome)));
  switch (Outcome) {
  case CURLE_COULDNT_RESOLVE_PROXY:
  case CURLE_COULDNT_RESOLVE_HOST:
  case CURLE_COULDNT_CONNECT:
  case CURLE_GOT_NOTHING:
  case CURLE_HTTP2:
  case CURLE_HTTP2_STREAM:
  case CURLE_OPERATION_TIMEDOUT:
  case CURLE_PARTIAL_FILE:
  case CURLE_RECV_ERROR:
  case CURLE_SEND_ERROR:
  case CURLE_SSL_CONNECT_ERROR:
    throw PassingError("{}", Message);
  case CURLE_PEER_FAILED_VERIFICATION:
  case CURLE_SSL_CACERT_BADFILE:
    throw Error("{}\n  name the file of the authorities to trust in {}",
                Message,
                Request.FollowRedirects ? "CURL_CA_BUNDLE" : "AWS_CA_BUNDLE");
  case CURLE_UNSUPPORTED_PROTOCOL:
    throw Error("{}\n  a redirect may lead to https, or from http to http",
                Message);
  default:
    throw Error("{}", Message);
  }
}

/// Retry-After is a number of seconds or a date. A date counts from the
/// server's own time, since this host's clock may differ.
seconds Transfer::askedRest() const {
  std::string Asked = Response.header("retry-after");
  if (std::optional<uint32_t> Count = parseNumber<uint32_t>(Asked))
    return seconds(*Count);
  time_t Then = Api.ParseDate(Asked.c_str(), nullptr);
  time_t Now = Api.ParseDate(Response.header("date").c_str(), nullptr);
  return seconds(
      std::max<time_t>(0, Then - (Now < 0 ? std::time(nullptr) : Now)));
}

HttpResponse Transfer::perform() {
  configure();
  CURLcode Outcome = Api.Perform(Handle);
  Completed = Outcome == CURLE_OK;
  if (Failure)
    std::rethrow_exception(Failure);
  if (Outcome != CURLE_OK && !Satisfied)
    fail(Outcome);
  long Status = Response.Status;
  if (Status == 408 || Status == 429 || (Status >= 500 && Status != 501)) {
    PassingError Busy("cannot read '{}': the server answers {}", Request.Name,
                      Status);
    Busy.RetryAfter = askedRest();
    throw Busy; // NOLINT(misc-throw-by-value-catch-by-reference)
  }
  return std::move(Response);
}

HttpResponse httpSend(const HttpRequest &Request, const BodySink &Sink) {
  return Transfer(Request, Sink).perform();
}

BodySink appendTo(std::string &Text, size_t Most) {
  return [&Text, Most](const HttpResponse &, std::string_view Piece) {
    return Text.append(Piece).size() <= Most;
  };
}

/// Doubles from a tenth of a second, with jitter so that replicas drift apart.
static milliseconds backOff(unsigned Failures, seconds Asked) {
  milliseconds Longest =
      std::min<milliseconds>(50ms * (1 << std::min(Failures, 10U)), 20s);
  milliseconds Drawn =
      Longest - milliseconds(std::random_device()() % (Longest.count() / 2));
  return std::max<milliseconds>(Drawn, std::min(Asked, 60s));
}

void withRetries(const std::function<void()> &Attempt,
                 const uint64_t *Progress) {
  constexpr unsigned FailuresToMention = 5;
  for (unsigned Failures = 0;;) {
    uint64_t Before = Progress ? *Progress : 0;
    try {
      Attempt();
      return;
    } catch (const PassingError &Failure) {
      if (Progress && *Progress > Before) {
        Failures = 0;
        continue;
      }
      // Where no server has ever answered, the address is probably wrong.
      unsigned Limit = countVariable("AWS_MAX_ATTEMPTS",
                                     curl().EverAnswered ? 12 : 4, 1000000);
      if (++Failures >= Limit)
        throw Error("{} (attempt {} of {})", Failure.what(), Failures, Limit);
      if (Failures == FailuresToMention)
        warn(fmt::format("{}; still trying", Failure.what()));
      pauseFor(backOff(Failures, Failure.RetryAfter));
    }
  }
}

} // namespace ingot::runtime
