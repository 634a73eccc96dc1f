/// \file
/// Where a remote object comes from.

#ifndef INGOT_RUNTIME_IO_STORE_ORIGIN_H
#define INGOT_RUNTIME_IO_STORE_ORIGIN_H

#include "runtime/io/store/Store.h"

namespace ingot::runtime {

class Origin {
public:
  virtual ~Origin() = default;

  /// Tells the object from all others, and holds no password.
  virtual std::string identity() const = 0;
  /// Requires 0 < \p Bytes <= Self.Size.
  virtual std::string readHead(const Object &Self, size_t Bytes) const = 0;
  virtual SharedBytes pin(const Object &Self) const = 0;
};

/// The name in the cache of \p Source itself, or of what \p Recipe makes of it.
std::string cacheKey(const Object &Source, std::string_view Recipe = "");

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_ORIGIN_H
