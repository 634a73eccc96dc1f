/// \file
/// Numbers, amounts and dates as people and spreadsheets write them.

#ifndef INGOT_RUNTIME_IO_TABLES_NUMBERS_H
#define INGOT_RUNTIME_IO_TABLES_NUMBERS_H

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ingot::runtime {

/// What a file decides one way or the other, which some cells show and some
/// leave open: a decimal point or comma, and the day or the month first.
enum Habit : uint8_t { DecimalMark, DateOrder, HabitCount };

/// The readers' argument for each, and its two values.
inline constexpr std::array<const char *, HabitCount> HabitNames = {"decimal",
                                                                    "dates"};
inline constexpr std::array<std::array<const char *, 2>, HabitCount>
    HabitChoices = {{{".", ","}, {"dmy", "mdy"}}};

inline constexpr std::string_view PercentUnit = "%";
inline constexpr std::string_view DateUnit = "date";

/// The numbers that a text may stand for.
struct Readings {
  Habit Under = DecimalMark;
  /// One for each choice of that habit.
  std::array<std::optional<double>, 2> Values;
  /// One of those above, the sign of a currency, or nothing.
  std::string_view Unit;
};

/// A finite number, whose whole part may have its digits grouped; an amount of
/// money; a percentage, which is a fraction; yes or no, which are 1 and 0; or a
/// date, which is the days since 1970 began.
Readings readNumber(std::string_view Text);
/// Only the last of those.
Readings readDate(std::string_view Text);

/// Whether \p Text is one of the usual ways to say that a value is missing.
bool isMissingMark(std::string_view Text);
/// Whether it is one of those, or one that can mean nothing else among numbers.
bool isMissingNumber(std::string_view Text);

/// The value of a category that is a plain number.
std::optional<double> valueOfName(std::string_view Name);
/// What is equal for names that differ only in letter case, or in how a number
/// is spelled.
std::string foldCategory(std::string_view Name);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_TABLES_NUMBERS_H
