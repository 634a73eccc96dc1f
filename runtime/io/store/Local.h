/// \file
/// Files and globs on this host.

#ifndef INGOT_RUNTIME_IO_STORE_LOCAL_H
#define INGOT_RUNTIME_IO_STORE_LOCAL_H

#include "runtime/io/store/Store.h"

namespace ingot::runtime {

inline constexpr std::string_view Wildcards = "*?[";

/// Unsorted, and empty if there is none. A file whose name is the very pattern
/// comes before any reading of it as a glob.
std::vector<Object> findFiles(const std::string &Pattern);

/// See findBelow().
std::vector<Object> findFilesBelow(const std::string &Folder);
/// Whether a file or folder of this name is passed over there.
bool isLitter(std::string_view Name);

/// \p Text as a glob that matches only itself.
std::string escapeGlob(std::string_view Text);

std::string readFileHead(const Object &Wanted, size_t Bytes);

/// Throws if the file is no longer at its version.
void checkUnchanged(const Object &Wanted);

[[noreturn]] void failChanged(const Object &Wanted);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_LOCAL_H
