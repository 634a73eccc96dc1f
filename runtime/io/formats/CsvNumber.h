/// \file
/// Numbers as people and spreadsheets write them.

#ifndef INGOT_RUNTIME_IO_FORMATS_CSVNUMBER_H
#define INGOT_RUNTIME_IO_FORMATS_CSVNUMBER_H

#include <optional>
#include <string_view>

namespace ingot::runtime {

/// The finite number that \p Cell spells if \p Mark, '.' or ',', is the decimal
/// mark. The other mark, a space or an apostrophe may group the whole part's
/// digits in threes. True and false are 1 and 0.
std::optional<double> parseCell(std::string_view Cell, char Mark);

/// Whether \p Cell is empty, or a way to say so such as NA.
bool isMissing(std::string_view Cell);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_FORMATS_CSVNUMBER_H
