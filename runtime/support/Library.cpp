#include "runtime/support/Library.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <exception>

namespace ingot::runtime {

void Library::fail(std::string_view Action, unsigned Code) const {
  Failed = true;
  throw Error("{} failed in {}: {}", title(), Action, describe(Code));
}

void Library::warn(std::string_view Action, unsigned Code) const noexcept {
  if (std::exchange(Failed, true) || std::uncaught_exceptions() != 0)
    return;
  try {
    note(fmt::format("{} failed in {}: {}", title(), Action, describe(Code)));
  } catch (const std::exception &) {
    return; // There is no memory left to say it with.
  }
}

} // namespace ingot::runtime
