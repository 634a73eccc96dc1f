#include "runtime/io/formats/CsvNumber.h"

#include "runtime/support/Text.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace ingot::runtime {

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
  size_t Count = std::min(Text.find_first_not_of("0123456789"), Text.size());
  Plain += Text.substr(0, Count);
  Text.remove_prefix(Count);
  return Count;
}

std::optional<double> parseCell(std::string_view Cell, char Mark) {
  if (Mark == '.' || Cell.find('.') == std::string_view::npos)
    if (std::optional<double> Value = parseFinite(Cell))
      return Value;
  if (Cell == "true" || Cell == "True" || Cell == "TRUE")
    return 1;
  if (Cell == "false" || Cell == "False" || Cell == "FALSE")
    return 0;

  std::string Plain;
  if (consume(Cell, "-") || consume(Cell, "\u2212"))
    Plain = "-";
  else
    consume(Cell, "+");
  bool MayGroup = !Cell.starts_with('0');
  size_t Leading = moveDigits(Cell, Plain);
  if (MayGroup && Leading >= 1 && Leading <= 3)
    for (std::string_view Gap : std::array<std::string_view, 6>{
             Mark == '.' ? "," : ".", " ", "\u00a0", "\u202f", "'", "\u2019"}) {
      if (!Cell.starts_with(Gap))
        continue;
      while (consume(Cell, Gap))
        if (moveDigits(Cell, Plain) != 3)
          return std::nullopt;
      break;
    }
  if (consume(Cell, std::string_view(&Mark, 1))) {
    Plain += '.';
    moveDigits(Cell, Plain);
  }
  if (!Cell.empty() && Cell.front() != 'e' && Cell.front() != 'E')
    return std::nullopt;
  return parseFinite(Plain += Cell);
}

bool isMissing(std::string_view Cell) {
  static constexpr std::array<std::string_view, 12> Spellings = {
      "",    "NA",   "N/A",  "n/a",  "NaN",  "nan",
      "NAN", "NULL", "null", "#N/A", "<NA>", "\\N"};
  return std::ranges::find(Spellings, Cell) != Spellings.end();
}

} // namespace ingot::runtime
