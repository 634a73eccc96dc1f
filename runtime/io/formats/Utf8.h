/// \file
/// Decoding and normalizing UTF-8.

#ifndef INGOT_RUNTIME_IO_FORMATS_UTF8_H
#define INGOT_RUNTIME_IO_FORMATS_UTF8_H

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

std::optional<Character> decodeBeyondAscii(std::string_view Text);

/// The character that \p Text, which is not empty, starts with, if that is
/// valid UTF-8.
inline std::optional<Character> decodeCharacter(std::string_view Text) {
  auto Lead = static_cast<uint8_t>(Text.front());
  return Lead < 0x80 ? Character{Lead, Text.substr(0, 1)}
                     : decodeBeyondAscii(Text);
}

bool isUtf8(std::string_view Text);
bool isCurrencySign(char32_t Code);

/// A name in NFC, since macOS writes an accent as a character of its own.
std::string composeAccents(std::string_view Text);
/// A name without its case, and with plain forms for wide letters and spaces.
std::string foldCase(std::string_view Text);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_FORMATS_UTF8_H
