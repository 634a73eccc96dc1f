/// \file
/// Requests through libcurl, which is loaded by the first of them.

#ifndef INGOT_RUNTIME_IO_STORE_HTTP_H
#define INGOT_RUNTIME_IO_STORE_HTTP_H

#include "runtime/support/Error.h"

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ingot::runtime {

struct HttpRequest {
  std::string Url;
  /// With a Body unless it is GET.
  std::string Method = "GET";
  std::string Body;
  /// Stands for Url in messages.
  std::string Name;
  /// "0-99", or empty for all.
  std::string Range;
  std::vector<std::string> Headers;
  /// For AWS's signature, if KeyId is not empty.
  std::string KeyId, Secret, Region, Service;
  std::string CaBundle;
  bool FollowRedirects = false;
  /// For a service of the host itself, which no proxy can reach: the seconds
  /// that it has to answer.
  std::optional<unsigned> LocalTimeout;
};

struct HttpResponse {
  long Status = 0;
  /// With names in lower case.
  std::map<std::string, std::string> Headers;
  /// The start of the body of a response that is no success.
  std::string Complaint;

  bool succeeded() const { return Status / 100 == 2; }
  /// Empty if there is none.
  std::string header(const std::string &Name) const;
};

/// Takes the next piece of a successful response, and says whether to go on.
using BodySink = std::function<bool(const HttpResponse &, std::string_view)>;

/// A failure that another try may not meet.
class PassingError : public Error {
public:
  using Error::Error;

  /// How long the server asked to be left alone.
  std::chrono::seconds RetryAfter{0};
};

/// Tries once. Throws PassingError if the connection fails or the server is in
/// trouble, but returns any other refusal.
HttpResponse httpSend(const HttpRequest &Request, const BodySink &Sink);

/// Keeps a body in \p Text, and stops once that passes \p Most bytes.
BodySink appendTo(std::string &Text, size_t Most);

/// Calls \p Attempt, at growing intervals, until it throws no PassingError.
/// Attempts that raise \p Progress do not count against the limit.
void withRetries(const std::function<void()> &Attempt,
                 const uint64_t *Progress = nullptr);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_HTTP_H
