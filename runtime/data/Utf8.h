/// \file
/// Decoding and normalizing UTF-8.

#ifndef INGOT_RUNTIME_DATA_UTF8_H
#define INGOT_RUNTIME_DATA_UTF8_H

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ingot::runtime {

inline constexpr char32_t CodePoints = 0x110000;

struct Character {
  char32_t Code;
  std::string_view Spelling;
};

/// The character that \p Text, which is not empty, starts with, if that is
/// valid UTF-8.
inline std::optional<Character> decodeCharacter(std::string_view Text) {
  auto Lead = static_cast<uint8_t>(Text.front());
  if (Lead < 0x80)
    return Character{Lead, Text.substr(0, 1)};
  size_t Length = std::countl_one(Lead);
  if (Length < 2 || Length > 4 || Length > Text.size())
    return std::nullopt;
  char32_t Code = Lead & (0x7f >> Length);
  for (char Next : Text.substr(1, Length - 1)) {
    if ((Next & 0xc0) != 0x80)
      return std::nullopt;
    Code = (Code << 6) | (Next & 0x3f);
  }
  constexpr std::array<char32_t, 3> Least = {0x80, 0x800, 0x10000};
  bool Surrogate = Code >= 0xd800 && Code <= 0xdfff;
  if (Code < Least.at(Length - 2) || Code >= CodePoints || Surrogate)
    return std::nullopt;
  return Character{Code, Text.substr(0, Length)};
}

/// A name in NFC, since macOS writes an accent as a character of its own.
std::string composeAccents(std::string_view Text);
/// A name without its case, and with plain forms for wide letters and spaces.
std::string foldCase(std::string_view Text);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_DATA_UTF8_H
