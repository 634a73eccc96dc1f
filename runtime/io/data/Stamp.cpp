#include "runtime/io/data/Stamp.h"

#include "runtime/support/Text.h"

#include <fmt/format.h>

namespace ingot::runtime {

void Stamp::add(const Stamp &Other) {
  Length = Other.Length;
  Outline += Other.Outline;
  Place += Other.Place;
  Detail += Other.Detail;
}

std::string Stamp::text() const {
  return fmt::format("{:x} {:x} {:x} {:x}", Length, Outline, Place, Detail);
}

std::optional<Stamp> Stamp::parse(std::string_view Text) {
  std::vector<uint64_t> Parts;
  for (std::string_view Word : split(Text, ' '))
    if (std::optional<uint64_t> Part = parseNumber<uint64_t>(Word, 16))
      Parts.push_back(*Part);
  if (Parts.size() != 4)
    return std::nullopt;
  return Stamp{Parts[0], Parts[1], Parts[2], Parts[3]};
}

} // namespace ingot::runtime
