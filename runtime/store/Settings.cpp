#include "runtime/store/Settings.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <cstdlib>

namespace fs = std::filesystem;

namespace ingot::runtime {

std::string firstVariable(std::initializer_list<const char *> Names) {
  for (const char *Name : Names)
    if (const char *Value = std::getenv(Name); Value && *Value != '\0')
      return Value;
  return "";
}

unsigned countVariable(const char *Name, unsigned Default, unsigned Most) {
  std::string Text = firstVariable({Name});
  unsigned Count =
      Text.empty() ? Default : parseNumber<unsigned>(Text).value_or(0);
  if (Count < 1 || Count > Most)
    throw Error("{} takes a whole number from 1 to {}, not '{}'", Name, Most,
                Text);
  return Count;
}

fs::path cacheFolder() {
  if (fs::path Chosen = firstVariable({"INGOT_CACHE"}); !Chosen.empty())
    return Chosen / "data";
  if (fs::path Caches = firstVariable({"XDG_CACHE_HOME"}); !Caches.empty())
    return Caches / "ingot/data";
  if (fs::path Home = firstVariable({"HOME"}); !Home.empty())
    return Home / ".cache/ingot/data";
  throw Error("there is no home folder for the cache; set INGOT_CACHE to a "
              "folder that you can write");
}

std::optional<uint64_t> cacheCap() {
  static constexpr std::pair<std::string_view, double> Units[] = {
      {"", 1},         {"B", 1},        {"kB", 1e3},    {"KB", 1e3},
      {"MB", 1e6},     {"GB", 1e9},     {"TB", 1e12},   {"KiB", 0x1p10},
      {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
  std::string Given = firstVariable({"INGOT_CACHE_SIZE"});
  if (Given.empty())
    return std::nullopt;
  std::string Text = Given;
  std::erase(Text, ' ');
  size_t Digits = std::min(Text.find_first_not_of("0123456789."), Text.size());
  std::optional<double> Number = parseNumber<double>(Text.substr(0, Digits));
  for (auto [Unit, Bytes] : Units)
    if (Number && Text.substr(Digits) == Unit && *Number * Bytes < 0x1p62)
      return static_cast<uint64_t>(*Number * Bytes);
  throw Error("INGOT_CACHE_SIZE takes a size such as 500MB or 20GiB, not '{}'",
              Given);
}

} // namespace ingot::runtime
