#include "runtime/cuda/Library.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <dlfcn.h>

#include <exception>

namespace ingot::runtime::cuda {

void *Library::open(const std::string &File, std::string &Reasons) {
  void *Handle = ::dlopen(File.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!Handle)
    Reasons += fmt::format("\n  {}", ::dlerror());
  return Handle;
}

void *Library::require(const std::string &File, std::string_view Complaint) {
  std::string Reasons;
  if (void *Handle = open(File, Reasons))
    return Handle;
  throw Error("{}{}", Complaint, Reasons);
}

void *Library::resolve(const char *Symbol) const {
  if (void *Found = ::dlsym(Handle, Symbol))
    return Found;
  throw Error("{} is too old: it has no function {}; install a newer version",
              Title, Symbol);
}

void Library::fail(std::string_view Action, unsigned Code) const {
  Failed = true;
  throw Error("{} failed in {}: {}", Title, Action, describe(Code));
}

void Library::warn(std::string_view Action, unsigned Code) const noexcept {
  if (std::exchange(Failed, true) || std::uncaught_exceptions() != 0)
    return;
  try {
    note(fmt::format("{} failed in {}: {}", Title, Action, describe(Code)));
  } catch (const std::exception &) {
    return; // There is no memory left to say it with.
  }
}

} // namespace ingot::runtime::cuda
