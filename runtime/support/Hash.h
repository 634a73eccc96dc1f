/// \file
/// The XXH3 checksum.

#ifndef INGOT_RUNTIME_SUPPORT_HASH_H
#define INGOT_RUNTIME_SUPPORT_HASH_H

#include "runtime/support/File.h"

#include <cstdint>
#include <memory>

namespace ingot::runtime {

class Hasher {
public:
  Hasher();
  Hasher(const Hasher &) = delete;
  Hasher &operator=(const Hasher &) = delete;
  ~Hasher();

  void add(std::span<const std::byte> Bytes);
  uint64_t digest() const;

private:
  struct State;
  std::unique_ptr<State> Running;
};

/// Allocates nothing.
uint64_t hashOf(std::span<const std::byte> Bytes);
inline uint64_t hashOf(std::string_view Text) {
  return hashOf(std::as_bytes(std::span(Text)));
}
/// Holds only a little of a mapped file in memory at a time.
uint64_t hashOf(const SharedBytes &Content);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_SUPPORT_HASH_H
