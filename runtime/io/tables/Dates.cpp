/// \file
/// Dates and times, as the days since 1970 began in UTC.

#include "runtime/io/tables/Numbers.h"

#include "runtime/support/Text.h"

#include <chrono>
#include <ctime>
#include <span>

namespace ingot::runtime {

static constexpr double DaySeconds = 86400;

/// Takes the offset from UTC that may end a time, in seconds.
static std::optional<double> readZone(const char *Text) {
  std::string_view Rest = Text;
  if (Rest.empty() || Rest == " UTC" || Rest == " GMT")
    return 0;
  std::tm Zone{};
  const char *End = ::strptime(Text, "%z", &Zone);
  return End && *End == 0 ? std::optional<double>(Zone.tm_gmtoff)
                          : std::nullopt;
}

/// The seconds that all that follows a date adds to it.
static std::optional<double> readTime(const char *Text) {
  if (*Text == 0)
    return 0;
  if (*Text != 'T' && *Text != ' ')
    return std::nullopt;
  for (const char *Format : {"%H:%M:%S", "%I:%M:%S %p", "%H:%M", "%I:%M %p"}) {
    std::tm Time{};
    const char *End = ::strptime(Text + 1, Format, &Time);
    if (!End)
      continue;
    double Fraction = 0;
    if (std::string_view Rest = End; Rest.starts_with('.'))
      End = std::from_chars(End, Rest.end(), Fraction).ptr;
    if (std::optional<double> Zone = readZone(End))
      return (Time.tm_hour * 60 + Time.tm_min) * 60 + Time.tm_sec + Fraction -
             *Zone;
  }
  return std::nullopt;
}

static std::optional<double> readAs(const char *Text,
                                    std::span<const char *const> Formats) {
  using namespace std::chrono;
  // %Y takes "07" too.
  constexpr int FirstYear = 1000;
  for (const char *Format : Formats) {
    std::tm Date{};
    Date.tm_mday = 1;
    const char *End = ::strptime(Text, Format, &Date);
    if (!End || Date.tm_year + 1900 < FirstYear)
      continue;
    year_month_day Day(year(Date.tm_year + 1900), month(Date.tm_mon + 1),
                       day(Date.tm_mday));
    if (std::optional<double> Seconds = readTime(End); Seconds && Day.ok())
      return static_cast<double>(sys_days(Day).time_since_epoch().count()) +
             *Seconds / DaySeconds;
  }
  return std::nullopt;
}

Readings readDate(std::string_view Text) {
  static constexpr std::array Certain = {
      "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m",     "%d.%m.%Y", "%d.%m.%y",
      "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%b %d %Y"};
  static constexpr std::array DayFirst = {"%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"};
  static constexpr std::array MonthFirst = {"%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"};
  std::array<char, 64> Ended{};
  if (Text.size() >= Ended.size() || Text.find('\0') != std::string_view::npos)
    return {};
  Text.copy(Ended.data(), Text.size());
  if (std::optional<double> Days = readAs(Ended.data(), Certain))
    return {DateOrder, {Days, Days}, DateUnit};
  return {DateOrder,
          {readAs(Ended.data(), DayFirst), readAs(Ended.data(), MonthFirst)},
          DateUnit};
}

} // namespace ingot::runtime
