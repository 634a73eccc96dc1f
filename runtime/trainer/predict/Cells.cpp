#include "runtime/trainer/predict/Cells.h"

#include "runtime/support/Text.h"

#include <cmath>

namespace ingot::runtime {

/// Whether a spreadsheet would run \p Text as a formula.
static bool isFormula(std::string_view Text) {
  if (Text.find_first_of("=+-@\t\r") != 0 || Text == "+" || Text == "-")
    return false;
  std::optional<double> Number = parseNumber<double>(Text.substr(1));
  return Text.find_first_of("+-") != 0 || !Number || !std::isfinite(*Number) ||
         std::signbit(*Number);
}

std::string textCell(std::string_view Text) {
  std::string Cell = isFormula(Text) ? "'" : "";
  // Other locales split at semicolons or tabs.
  if (Text.find_first_of(",;\"\t\r\n") == std::string_view::npos)
    return Cell.append(Text);
  for (char Letter : Text)
    Cell.append(Letter == '"' ? 2 : 1, Letter);
  return '"' + Cell + '"';
}

} // namespace ingot::runtime
