/// \file
/// An object that is read with GET, from a web server or from S3.

#ifndef INGOT_RUNTIME_IO_STORE_RESOURCE_H
#define INGOT_RUNTIME_IO_STORE_RESOURCE_H

#include "runtime/io/store/Http.h"
#include "runtime/io/store/Origin.h"

namespace ingot::runtime {

/// The server has no such object.
class MissingError : public Error {
public:
  using Error::Error;
};

class Resource : public Origin {
public:
  /// Asks the server for the size and the version. If it does not tell both,
  /// the object is downloaded now, and not kept for other runs.
  static Object describe(const std::shared_ptr<const Resource> &Source,
                         const std::string &Name);

  std::string readHead(const Object &Self, size_t Bytes) const final;
  SharedBytes pin(const Object &Self) const final;

protected:
  /// Tries once, as httpSend() does.
  virtual HttpResponse get(const std::string &Range,
                           const BodySink &Sink) const = 0;
  /// Throws what a response that is no success means.
  [[noreturn]] virtual void refuse(const HttpResponse &Response) const = 0;

private:
  /// Passes on each byte from \p Begin to \p End once, whatever breaks between.
  void fetch(const Object &Self, uint64_t Begin, uint64_t End,
             const std::function<void(std::string_view)> &Receive) const;
};

/// \p Tag without its quotes, or "" if it is weak.
std::string strongTag(std::string_view Tag);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_RESOURCE_H
