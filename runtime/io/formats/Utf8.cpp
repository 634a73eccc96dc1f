#include "runtime/io/formats/Utf8.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace ingot::runtime {

std::optional<Character> decodeBeyondAscii(std::string_view Text) {
  utf8proc_int32_t Code = 0;
  utf8proc_ssize_t Length = utf8proc_iterate(
      reinterpret_cast<const uint8_t *>(Text.data()), std::ssize(Text), &Code);
  if (Length < 0)
    return std::nullopt;
  return Character{static_cast<char32_t>(Code), Text.substr(0, Length)};
}

bool isUtf8(std::string_view Text) {
  while (!Text.empty()) {
    std::optional<Character> Next = decodeCharacter(Text);
    if (!Next)
      return false;
    Text.remove_prefix(Next->Spelling.size());
  }
  return true;
}

bool isCurrencySign(char32_t Code) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(Code)) ==
         UTF8PROC_CATEGORY_SC;
}

/// Text that is not UTF-8 stays as it is.
static std::string normalize(std::string_view Text, utf8proc_option_t How) {
  uint8_t *Result = nullptr;
  utf8proc_ssize_t Size =
      utf8proc_map(reinterpret_cast<const uint8_t *>(Text.data()),
                   std::ssize(Text), &Result, How);
  std::unique_ptr<void, void (*)(void *)> Free(Result, std::free);
  return Size < 0 ? std::string(Text) : std::string(Result, Result + Size);
}

/// Longer text is no name, and ordering its accents can take quadratic time.
static bool isWorthNormalizing(std::string_view Text) {
  constexpr size_t Longest = 1024;
  return Text.size() <= Longest &&
         std::ranges::any_of(Text, [](uint8_t Byte) { return Byte >= 0x80; });
}

std::string composeAccents(std::string_view Text) {
  return isWorthNormalizing(Text) ? normalize(Text, UTF8PROC_COMPOSE)
                                  : std::string(Text);
}

std::string foldCase(std::string_view Text) {
  if (isWorthNormalizing(Text))
    return normalize(Text, static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE |
                                                          UTF8PROC_COMPAT |
                                                          UTF8PROC_CASEFOLD));
  std::string Folded(Text);
  for (char &Letter : Folded)
    if (Letter >= 'A' && Letter <= 'Z')
      Letter += 'a' - 'A';
  return Folded;
}

} // namespace ingot::runtime
