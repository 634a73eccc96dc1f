#include "runtime/support/SharedObject.h"

#include "runtime/support/Error.h"

#include <dlfcn.h>

namespace ingot::runtime {

void *SharedObject::open(const std::string &File, std::string &Reasons,
                         Scope Symbols) {
  void *Handle = ::dlopen(
      File.c_str(),
      RTLD_NOW | (Symbols == Scope::Global ? RTLD_GLOBAL : RTLD_LOCAL));
  if (!Handle)
    Reasons += fmt::format("\n  {}", ::dlerror());
  return Handle;
}

void *SharedObject::require(const std::string &File, std::string_view Complaint,
                            Scope Symbols) {
  std::string Reasons;
  if (void *Handle = open(File, Reasons, Symbols))
    return Handle;
  throw Error("{}{}", Complaint, Reasons);
}

void *SharedObject::resolve(const char *Symbol) const {
  if (void *Found = ::dlsym(Handle, Symbol))
    return Found;
  throw Error("{} is too old: it has no function {}; install a newer version",
              Title, Symbol);
}

} // namespace ingot::runtime
