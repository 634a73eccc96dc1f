#include "runtime/support/Hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

namespace ingot::runtime {

struct Hasher::State : XXH3_state_t {};

Hasher::Hasher() : Running(std::make_unique<State>()) {
  XXH3_64bits_reset(Running.get());
}

Hasher::~Hasher() = default;

void Hasher::add(std::span<const std::byte> Bytes) {
  XXH3_64bits_update(Running.get(), Bytes.data(), Bytes.size());
}

uint64_t Hasher::digest() const { return XXH3_64bits_digest(Running.get()); }

uint64_t hashOf(std::span<const std::byte> Bytes) {
  return XXH3_64bits(Bytes.data(), Bytes.size());
}

uint64_t hashOf(const SharedBytes &Content) {
  Hasher Hash;
  Content.forEachPiece(
      [&](std::span<const std::byte> Next) { Hash.add(Next); });
  return Hash.digest();
}

} // namespace ingot::runtime
