#include "runtime/io/store/Settings.h"

#include "runtime/abi/CacheFolder.h"
#include "runtime/abi/Credentials.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace fs = std::filesystem;

namespace ingot::runtime {

std::string firstVariable(std::initializer_list<const char *> Names) {
  for (const char *Name : Names)
    if (const char *Value = std::getenv(Name); Value && *Value != '\0')
      return Value;
  return "";
}

bool flagVariable(const char *Name) {
  std::string Text = firstVariable({Name});
  std::string Low = abi::lowered(Text);
  if (Low == "true" || Low == "yes" || Low == "1")
    return true;
  if (Low.empty() || Low == "false" || Low == "no" || Low == "0")
    return false;
  throw Error("{} takes true or false, not '{}'", Name, Text);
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

std::chrono::seconds storeTimeout() {
  return std::chrono::seconds(countVariable("INGOT_STORE_TIMEOUT", 30, 86400));
}

std::string homeFolder() {
  if (std::string Home = firstVariable({"HOME"}); !Home.empty())
    return Home;
  passwd Entry{};
  passwd *Found = nullptr;
  std::array<char, 4096> Strings{};
  ::getpwuid_r(::getuid(), &Entry, Strings.data(), Strings.size(), &Found);
  return Found ? Found->pw_dir : "/dev/null";
}

fs::path cacheFolder() {
  if (std::optional<fs::path> Folder = abi::findCacheFolder("data"))
    return *Folder;
  throw Error("{}", abi::NoCacheFolder);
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
