#include "runtime/io/store/UrlText.h"

#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>

namespace ingot::runtime {

static bool isWordLetter(char Letter, std::string_view Others) {
  return (Letter >= 'a' && Letter <= 'z') || (Letter >= 'A' && Letter <= 'Z') ||
         (Letter >= '0' && Letter <= '9') ||
         Others.find(Letter) != std::string_view::npos;
}

bool isWord(std::string_view Text, std::string_view Others) {
  return !Text.empty() && std::ranges::all_of(Text, [&](char Letter) {
    return isWordLetter(Letter, Others);
  });
}

std::string_view trimmed(std::string_view Text) {
  constexpr std::string_view Blanks = " \t\r\n";
  Text = Text.substr(0, Text.find_last_not_of(Blanks) + 1);
  return Text.substr(std::min(Text.find_first_not_of(Blanks), Text.size()));
}

std::string percentEncode(std::string_view Text, bool KeepSlashes) {
  std::string Result;
  for (char Letter : Text)
    Result += isWordLetter(Letter, KeepSlashes ? "-._~/" : "-._~")
                  ? std::string(1, Letter)
                  : fmt::format("%{:02X}", static_cast<uint8_t>(Letter));
  return Result;
}

std::string encodeQuery(const Query &Parameters) {
  std::string Text;
  for (const auto &[Name, Value] : Parameters)
    Text += fmt::format("{}{}={}", Text.empty() ? "" : "&", Name,
                        percentEncode(Value, /*KeepSlashes=*/false));
  return Text;
}

std::string decodeValue(std::string_view Text) {
  std::string Result;
  for (size_t At = 0; At < Text.size(); ++At) {
    std::optional<uint8_t> Byte;
    if (Text[At] == '%' && At + 2 < Text.size())
      Byte = parseNumber<uint8_t>(Text.substr(At + 1, 2), 16);
    if (Byte) {
      Result += static_cast<char>(*Byte);
      At += 2;
    } else {
      Result += Text[At] == '+' ? ' ' : Text[At];
    }
  }
  return Result;
}

} // namespace ingot::runtime
