/// \file
/// The exceptions that end a run with a message.

#ifndef INGOT_RUNTIME_SUPPORT_ERROR_H
#define INGOT_RUNTIME_SUPPORT_ERROR_H

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace ingot::runtime {

/// The model, the data or the run is at fault: exit status 1.
class Error : public std::runtime_error {
public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> Format, Args &&...Arguments)
      : std::runtime_error(
            fmt::format(Format, std::forward<Args>(Arguments)...)) {}
};

/// The command line is at fault: exit status 2.
class UsageError : public Error {
public:
  using Error::Error;
};

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_SUPPORT_ERROR_H
