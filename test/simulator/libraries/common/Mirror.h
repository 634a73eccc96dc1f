/// \file
/// Repeats a call in the real library, whose descriptors work without a GPU.

#ifndef INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_MIRROR_H
#define INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_MIRROR_H

#include "test/simulator/libraries/common/Refusal.h"
#include "test/simulator/libraries/common/Settings.h"

#include <dlfcn.h>

namespace ingot::sim {

/// A descriptor, and its twin in the real library if that is in use.
template <typename Handle, typename Contents>
struct Descriptor {
  Contents Value;
  Handle Real = nullptr;
};

/// A call that cannot be made is refused with \p Unavailable.
template <auto Unavailable>
class Mirror {
public:
  /// Does nothing unless the settings ask for the real libraries.
  explicit Mirror(const char *File)
      : File(File), Wanted(Settings::fromEnvironment().RealDescriptors),
        Real(Wanted ? dlopen(File, RTLD_LAZY | RTLD_LOCAL) : nullptr) {}

  /// Calls the real library's \p Name, which has the type of \p Ours.
  template <auto &Ours, typename... Arguments>
  void call(const char *Name, Arguments... Values) const {
    if (!Wanted)
      return;
    if (!Real)
      refuse(Unavailable, "cannot load ", File);
    auto Theirs = reinterpret_cast<decltype(&Ours)>(dlsym(Real, Name));
    if (!Theirs)
      refuse(Unavailable, "the real library has no such call");
    if (auto Status = Theirs(Values...))
      refuse(Status, "the real library refuses the call");
  }

private:
  const char *File;
  bool Wanted;
  void *Real;
};

/// Uses the function realLibrary() that is in scope.
#define MIRROR(NAME, ...) realLibrary().call<NAME>(#NAME, __VA_ARGS__)

} // namespace ingot::sim

#endif // INGOT_TEST_SIMULATOR_LIBRARIES_COMMON_MIRROR_H
