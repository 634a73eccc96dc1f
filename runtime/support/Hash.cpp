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
  constexpr size_t Piece = SharedBytes::Piece;
  Hasher Hash;
  for (size_t At = 0; At < Content.Bytes.size(); At += Piece) {
    auto Next =
        Content.Bytes.subspan(At, std::min(Piece, Content.Bytes.size() - At));
    Hash.add(Next);
    Content.evict(Next);
  }
  return Hash.digest();
}

} // namespace ingot::runtime
