#include "runtime/io/tables/Numbers.h"

#include "runtime/io/formats/Utf8.h"
#include "runtime/io/tables/TableFile.h"
#include "runtime/support/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ingot::runtime {

static constexpr std::string_view Digits = "0123456789";

static std::optional<double> parseFinite(std::string_view Text) {
  std::optional<double> Value = parseNumber<double>(Text);
  return Value && std::isfinite(*Value) ? Value : std::nullopt;
}

static bool consume(std::string_view &Text, std::string_view Prefix) {
  bool Found = Text.starts_with(Prefix);
  if (Found)
    Text.remove_prefix(Prefix.size());
  return Found;
}

/// Moves the digits that \p Text starts with to \p Plain, and counts them.
static size_t moveDigits(std::string_view &Text, std::string &Plain) {
  size_t Count = std::min(Text.find_first_not_of(Digits), Text.size());
  Plain += Text.substr(0, Count);
  Text.remove_prefix(Count);
  return Count;
}

/// Moves the groups that follow the first. The last has three digits and so,
/// but in India, have the others.
static bool moveGroups(std::string_view &Text, std::string_view Gap,
                       std::string &Plain) {
  size_t Last = 3;
  while (consume(Text, Gap)) {
    Last = moveDigits(Text, Plain);
    if (Last != 3 && (Last != 2 || Gap != ","))
      return false;
  }
  return Last == 3;
}

/// \p Text has no sign. The mark that is not \p Mark, a space or an apostrophe
/// may group its digits.
static std::optional<double> parseUnsigned(std::string_view Text, char Mark,
                                           bool IsPercent) {
  std::string Plain;
  bool MayGroup = !Text.starts_with('0');
  size_t Leading = moveDigits(Text, Plain);
  if (MayGroup && Leading >= 1 && Leading <= 3)
    for (std::string_view Gap : std::array<std::string_view, 6>{
             Mark == '.' ? "," : ".", " ", "\u00a0", "\u202f", "'", "\u2019"})
      if (Text.starts_with(Gap)) {
        if (!moveGroups(Text, Gap, Plain))
          return std::nullopt;
        break;
      }
  if (consume(Text, std::string_view(&Mark, 1))) {
    Plain += '.';
    moveDigits(Text, Plain);
  }
  if (!Text.empty() &&
      (IsPercent || (Text.front() != 'e' && Text.front() != 'E')))
    return std::nullopt;
  return parseFinite(Plain += IsPercent ? "e-2" : Text);
}

/// Takes "$", "€" or "R$" off either end of \p Text.
static std::string_view takeCurrency(std::string_view &Text) {
  size_t First = Text.find_first_of("0123456789(-+.,");
  size_t Last = Text.find_last_of("0123456789)");
  if (Last == std::string_view::npos)
    return "";
  std::string_view Sign =
      trim(First != 0 ? Text.substr(0, First) : Text.substr(Last + 1));
  std::string_view Symbol = Sign;
  while (!Symbol.empty() && Symbol.front() >= 'A' && Symbol.front() <= 'Z')
    Symbol.remove_prefix(1);
  std::optional<Character> Letter =
      Symbol.empty() ? std::nullopt : decodeCharacter(Symbol);
  if (!Letter || Letter->Spelling != Symbol || !isCurrencySign(Letter->Code))
    return "";
  Text = trim(First != 0 ? Text.substr(First) : Text.substr(0, Last + 1));
  return Sign;
}

/// A minus sign, or an accountant's brackets, give -1.
static std::optional<double> takeSign(std::string_view &Text) {
  if (Text.starts_with('(') && Text.ends_with(')')) {
    Text = trim(Text.substr(1, Text.size() - 2));
    return -1;
  }
  if (consume(Text, "-") || consume(Text, "\u2212"))
    return -1;
  return consume(Text, "+") ? std::optional(1.0) : std::nullopt;
}

static Readings readAmount(std::string_view Text) {
  Readings Read;
  std::optional<double> Sign = takeSign(Text);
  Read.Unit = takeCurrency(Text);
  if (!Sign)
    Sign = takeSign(Text);
  if (Read.Unit.empty() && Text.ends_with('%')) {
    Read.Unit = PercentUnit;
    Text = trim(Text.substr(0, Text.size() - 1));
  }
  for (size_t Choice : {0, 1})
    if (std::optional<double> Value = parseUnsigned(
            Text, *HabitChoices[DecimalMark][Choice], Read.Unit == PercentUnit))
      Read.Values[Choice] = Sign.value_or(1) * *Value;
  return Read;
}

Readings readNumber(std::string_view Text) {
  // No date is a number too, and most are told by this.
  bool SeemsDate = Text.size() >= 7 && (Text[4] == '-' || Text[4] == '/') &&
                   Text.find_first_not_of(Digits) == 4;
  if (Readings Read = SeemsDate ? Readings() : readAmount(Text);
      Read.Values[0] || Read.Values[1])
    return Read;
  constexpr std::array<std::string_view, 8> Truths = {
      "false", "true", "no", "yes", "f", "t", "n", "y"};
  if (size_t Place =
          Text.size() > 5
              ? Truths.size()
              : std::ranges::find(Truths, foldCase(Text)) - Truths.begin();
      Place < Truths.size())
    return {DecimalMark, {Place % 2, Place % 2}, ""};
  return readDate(Text);
}

bool isMissingMark(std::string_view Text) {
  static constexpr std::array<std::string_view, 12> Marks = {
      "",    "NA",   "N/A",  "n/a",  "NaN",  "nan",
      "NAN", "NULL", "null", "#N/A", "<NA>", "\\N"};
  return Text.size() <= 4 && std::ranges::find(Marks, Text) != Marks.end();
}

bool isMissingNumber(std::string_view Text) {
  static constexpr std::array<std::string_view, 21> Marks = {
      "?",       "-",       "--",      "\u2013", "\u2014", ".",      "..",
      "none",    "na",      "n/a",     "n.a.",   "null",   "nat",    "-nan",
      "missing", "#div/0!", "#value!", "#ref!",  "#num!",  "#name?", "#null!"};
  constexpr size_t Longest = 7;
  return Text.size() <= Longest &&
         (isMissingMark(Text) ||
          std::ranges::find(Marks, foldCase(Text)) != Marks.end());
}

std::optional<double> valueOfName(std::string_view Name) {
  if (Name.find_first_of(Digits) == std::string_view::npos ||
      Name.ends_with(')'))
    return std::nullopt;
  Readings Read = readAmount(Name);
  if (!Read.Unit.empty())
    return std::nullopt;
  return Read.Values[0] ? Read.Values[0] : Read.Values[1];
}

std::string foldCategory(std::string_view Name) {
  std::optional<double> Value = valueOfName(Name);
  // Longer numbers differ in digits that a double lacks.
  if (!Value || std::abs(*Value) >= 0x1p53)
    return foldCase(Name);
  return fmt::to_string(*Value + 0.0);
}

} // namespace ingot::runtime
