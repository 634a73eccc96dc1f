/// \file
/// Opaque handles that are checked on every use.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_HANDLES_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_HANDLES_H

#include "test/simulator/libraries/common/Refusal.h"

#include <atomic>
#include <bit>
#include <map>
#include <utility>

namespace ingot::sim {

/// Never repeats, so a stale handle or one of another kind is always noticed.
inline uintptr_t freshHandle() {
  static std::atomic<uintptr_t> Next = 0x1000;
  return Next += 16;
}

/// Owns the objects of one kind. A bad handle is refused with \p Invalid.
template <typename Handle, typename Object, auto Invalid>
class Handles {
public:
  explicit Handles(const char *Kind) : Kind(Kind) {}

  Handle add(Object New) {
    uintptr_t Key = freshHandle();
    Live.emplace(Key, std::move(New));
    return std::bit_cast<Handle>(Key);
  }

  Object &operator[](Handle H) { return find(H)->second; }

  Object take(Handle H) { return std::move(Live.extract(find(H)).mapped()); }

  auto begin() { return Live.begin(); }
  auto end() { return Live.end(); }

private:
  auto find(Handle H) {
    auto Found = Live.find(std::bit_cast<uintptr_t>(H));
    if (Found == Live.end())
      refuse(Invalid, Hex{std::bit_cast<uintptr_t>(H)}, " is not a live ",
             Kind);
    return Found;
  }

  const char *Kind;
  std::map<uintptr_t, Object> Live;
};

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_HANDLES_H
