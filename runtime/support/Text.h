/// \file
/// Small helpers for reading what users type and for wording messages.

#ifndef INGOT_RUNTIME_SUPPORT_TEXT_H
#define INGOT_RUNTIME_SUPPORT_TEXT_H

#include "runtime/abi/Amounts.h"

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::runtime {

/// The number that all of \p Text spells, if it fits in \p T. An integer may
/// have a \p Base other than 10.
template <typename T, typename... Radix>
std::optional<T> parseNumber(std::string_view Text, Radix... Base) {
  T Value{};
  const char *End = std::to_address(Text.end());
  auto [Stop, Failure] =
      std::from_chars(std::to_address(Text.begin()), End, Value, Base...);
  if (Failure != std::errc() || Stop != End)
    return std::nullopt;
  return Value;
}

/// Keeps empty pieces, so there is always at least one.
std::vector<std::string_view> split(std::string_view Text, char Separator);

/// "; did you mean 'x'?" for the candidate nearest to \p Name, or nothing when
/// none is close.
std::string suggest(std::string_view Name,
                    std::span<const std::string> Candidates);

/// The first few of \p Items, each on an indented line of its own.
std::string listSome(std::span<const std::string> Items);

using abi::formatBytes;

/// "[28, 28]".
std::string formatShape(std::span<const int64_t> Shape);

inline std::span<const std::byte> asBytes(std::string_view Text) {
  return std::as_bytes(std::span(Text));
}

inline std::string_view asText(std::span<const std::byte> Bytes) {
  return {reinterpret_cast<const char *>(Bytes.data()), Bytes.size()};
}

/// Tells the user something on standard error. A closed stream is no failure.
void note(std::string_view Message);
void warn(std::string_view Message);
void reportError(std::string_view Message);
/// Drops all later notes, which another replica gives too.
void muteNotes();

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_SUPPORT_TEXT_H
