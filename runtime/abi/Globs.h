/// \file
/// How globs choose tensors, in a model file and on the command line.

#ifndef INGOT_RUNTIME_ABI_GLOBS_H
#define INGOT_RUNTIME_ABI_GLOBS_H

#include <fnmatch.h>

#include <algorithm>
#include <span>
#include <string>

namespace ingot::abi {

inline bool excludes(const std::string &Glob) { return Glob.starts_with('!'); }

/// As fnmatch(3) has it, so `*` crosses dots. It leaves a leading `!` to the
/// caller.
inline bool matches(const std::string &Glob, const std::string &Name) {
  return ::fnmatch(&Glob[excludes(Glob) ? 1 : 0], Name.c_str(), 0) == 0;
}

/// Whether some glob matches and no "!glob" does. Exclusions alone exclude from
/// everything.
inline bool selects(std::span<const std::string> Globs,
                    const std::string &Name) {
  bool Included = !Globs.empty() && std::ranges::all_of(Globs, excludes);
  for (const std::string &Glob : Globs) {
    if (excludes(Glob) && matches(Glob, Name))
      return false;
    Included |= !excludes(Glob) && matches(Glob, Name);
  }
  return Included;
}

} // namespace ingot::abi

#endif // INGOT_RUNTIME_ABI_GLOBS_H
