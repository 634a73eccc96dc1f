/// \file
/// Signed requests to one S3 bucket.

#ifndef INGOT_RUNTIME_STORE_BUCKET_H
#define INGOT_RUNTIME_STORE_BUCKET_H

#include "runtime/store/Http.h"

#include <mutex>

namespace ingot::runtime {

class Bucket {
public:
  /// Sorted, as the signature needs it.
  using Query = std::map<std::string, std::string>;

  /// Takes the endpoint, the region and the keys from AWS's variables.
  explicit Bucket(std::string Name);

  std::string nameOf(std::string_view Key) const;
  /// Tells the object from those of other servers too.
  std::string identityOf(std::string_view Key) const;

  /// The URL of \p Key, or of the bucket if that is empty.
  std::string urlOf(std::string_view Key, const Query &Parameters) const;

  /// Tries once, as httpGet() does, in whichever region the bucket turns out to
  /// be. \p Shown names the request in messages.
  HttpResponse get(std::string_view Key, const Query &Parameters,
                   const std::string &Range, const std::string &Shown,
                   const BodySink &Sink) const;

  /// Throws what a response that is no success means.
  [[noreturn]] void refuse(const HttpResponse &Response,
                           const std::string &Shown) const;

private:
  std::string region() const;

  std::string Name;
  /// Empty for AWS itself.
  std::string Endpoint;
  /// What all requests have in common.
  HttpRequest Common;
  mutable std::mutex Mutex;
  mutable std::string Region;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_STORE_BUCKET_H
