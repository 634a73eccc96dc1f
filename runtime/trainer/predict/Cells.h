/// \file
/// Text as a cell of a CSV file.

#ifndef INGOT_RUNTIME_TRAINER_PREDICT_CELLS_H
#define INGOT_RUNTIME_TRAINER_PREDICT_CELLS_H

#include <string>
#include <string_view>

namespace ingot::runtime {

/// \p Text, quoted if need be, and after an apostrophe if a spreadsheet would
/// run it as a formula.
std::string textCell(std::string_view Text);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_TRAINER_PREDICT_CELLS_H
