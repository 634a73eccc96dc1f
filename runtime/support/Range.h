/// \file
/// A run of bytes, rows or ids.

#ifndef INGOT_RUNTIME_SUPPORT_RANGE_H
#define INGOT_RUNTIME_SUPPORT_RANGE_H

#include <compare>
#include <cstdint>

namespace ingot::runtime {

struct Range {
  uint64_t First = 0;
  uint64_t End = 0;

  uint64_t size() const { return End - First; }
  bool contains(uint64_t Place) const { return Place >= First && Place < End; }
  auto operator<=>(const Range &) const = default;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_SUPPORT_RANGE_H
