/// \file
/// Tells whether some data has changed, wherever it now lies.

#ifndef INGOT_RUNTIME_IO_DATA_STAMP_H
#define INGOT_RUNTIME_IO_DATA_STAMP_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ingot::runtime {

struct Stamp {
  /// Equal data may have moved between a disk and a server, or between servers.
  bool matches(const Stamp &Other) const {
    return Length == Other.Length &&
           (Place == Other.Place ? Detail == Other.Detail
                                 : Outline == Other.Outline);
  }
  /// Adds that of other inputs of the same samples, in any order.
  void add(const Stamp &Other);

  std::string text() const;
  static std::optional<Stamp> parse(std::string_view Text);

  /// Its rows or ids.
  uint64_t Length = 0;
  /// A hash of what can be known of it without a download.
  uint64_t Outline = 0;
  /// 0 and a hash of its content or, if it has not been downloaded, hashes of
  /// its URLs and of their versions.
  uint64_t Place = 0;
  uint64_t Detail = 0;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_DATA_STAMP_H
