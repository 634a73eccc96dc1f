#include "runtime/trainer/predict/Cells.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace ingot::runtime {

static constexpr std::string_view Digits = "0123456789";

/// A spreadsheet shows such a number just as it is written.
static bool isPlainInteger(std::string_view Text) {
  constexpr size_t MostDigitsShown = 11;
  if (Text == "0")
    return true;
  Text.remove_prefix(Text.starts_with('-') ? 1 : 0);
  return !Text.empty() && Text.size() <= MostDigitsShown &&
         !Text.starts_with('0') &&
         Text.find_first_not_of(Digits) == std::string_view::npos;
}

/// Whether \p Word, in lower case, may be part of a number, a date or a time.
static bool isNumberWord(std::string_view Word) {
  static constexpr std::array<std::string_view, 12> Months = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  static constexpr std::array<std::string_view, 11> Marks = {
      "", "e", "t", "z", "a", "p", "am", "pm", "€", "£", "¥"};
  auto Abbreviates = [&](std::string_view Month) {
    return Word.size() >= 3 && Month.starts_with(Word);
  };
  return std::ranges::count(Marks, Word) != 0 ||
         std::ranges::any_of(Months, Abbreviates);
}

static bool wouldBeConverted(std::string_view Text) {
  std::string Word;
  bool HasOtherWord = false;
  for (char Letter : Text) {
    auto Byte = static_cast<unsigned char>(Letter);
    if (Byte >= 0x80 || std::isalpha(Byte)) {
      Word += static_cast<char>(std::tolower(Byte));
      continue;
    }
    HasOtherWord |= !isNumberWord(Word);
    Word.clear();
  }
  if (Word.size() == Text.size())
    return Word == "true" || Word == "false";
  return !HasOtherWord && isNumberWord(Word) &&
         Text.find_first_of(Digits) != std::string_view::npos;
}

std::string textCell(std::string_view Text) {
  // An apostrophe is among these so that removing one always gives the text.
  constexpr std::string_view Special = "=+-@#' \t\r\n";
  bool Guarded = !isPlainInteger(Text) &&
                 (Text.find_first_of(Special) == 0 || wouldBeConverted(Text));
  std::string Cell = Guarded ? "'" : "";
  // Other locales split at semicolons or tabs.
  if (Text.find_first_of(",;\"\t\r\n") == std::string_view::npos)
    return Cell.append(Text);
  for (char Letter : Text)
    Cell.append(Letter == '"' ? 2 : 1, Letter);
  return '"' + Cell + '"';
}

} // namespace ingot::runtime
