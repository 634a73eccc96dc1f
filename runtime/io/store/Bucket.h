/// \file
/// Signed requests to one S3 bucket.

#ifndef INGOT_RUNTIME_IO_STORE_BUCKET_H
#define INGOT_RUNTIME_IO_STORE_BUCKET_H

#include "runtime/io/store/Http.h"
#include "runtime/io/store/UrlText.h"

#include <mutex>

namespace ingot::runtime {

class Bucket {
public:
  /// Takes the endpoint and the region from AWS's variables and profiles.
  explicit Bucket(std::string Name);

  std::string nameOf(std::string_view Key) const;
  /// Tells the object from those of other servers too.
  std::string identityOf(std::string_view Key) const;

  /// The URL of \p Key, or of the bucket if that is empty.
  std::string urlOf(std::string_view Key, const Query &Parameters) const;

  /// Tries once, as httpSend() does, in whichever region the bucket turns out
  /// to be, and with new keys if the old ones are over. \p Shown names the
  /// request in messages.
  HttpResponse get(std::string_view Key, const Query &Parameters,
                   const std::string &Range, const std::string &Shown,
                   const BodySink &Sink) const;

  /// Throws what a response that is no success means.
  [[noreturn]] void refuse(const HttpResponse &Response,
                           const std::string &Shown) const;

private:
  std::string region() const;
  /// What the user can do about a refusal, or nothing.
  std::string advise(long Status, const std::string &Code) const;

  std::string Name;
  /// Empty for AWS itself.
  std::string Endpoint;
  std::string CaBundle;
  /// Whether the user agrees to pay, where a bucket's owner does not.
  bool Pays = false;
  mutable std::mutex Mutex;
  mutable std::string Region;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_BUCKET_H
