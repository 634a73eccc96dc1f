/// \file
/// Finds and opens data wherever it lives: on a disk, on the web or in S3.
/// Any thread may call these functions, and each throws Error when it fails.

#ifndef INGOT_RUNTIME_IO_STORE_STORE_H
#define INGOT_RUNTIME_IO_STORE_STORE_H

#include "runtime/support/Error.h"
#include "runtime/support/File.h"
#include "runtime/support/Range.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::runtime {

class Origin;

/// One version of a file, or of an object on a server.
struct Object {
  /// Its path, or its URL without credentials: fit to show and to save.
  std::string Name;
  /// 0 for a pipe.
  uint64_t Size = 0;
  /// Changes whenever the bytes do, but may differ between hosts. Empty for a
  /// pipe, which can be read only once.
  std::string Version;
  /// How to reach it. Null for a local file.
  std::shared_ptr<const Origin> Remote;
  /// Whether its server sends a range of it without the rest.
  bool HasRanges = false;
  /// If set, it stands for only these bytes. Needs HasRanges.
  std::optional<Range> Part = std::nullopt;
};

/// What the path, URL or glob \p Pattern names, in the order of precedes();
/// never empty. A glob matches no folder, and its wildcards match
/// neither a slash nor a leading dot. \p Hint ends the message for a pattern
/// that names nothing.
std::vector<Object> findObjects(const std::string &Pattern,
                                std::string_view Hint = "");

/// All files below a folder, on a disk or in S3, in no order. Hidden ones, and
/// what file managers leave behind, are passed over.
std::vector<Object> findBelow(const std::string &Folder);

/// Orders names by their bytes, and the numbers in them by value.
bool precedes(std::string_view A, std::string_view B);

/// The path of the file \p Name in the folder of \p Found, which \p Pattern
/// matched. On the web it has the pattern's user and query, and whatever \p
/// Name holds, its server.
std::string pathBeside(const std::string &Pattern, const Object &Found,
                       std::string_view Name);

/// The first \p Bytes bytes of each object, or all of a shorter one. It asks
/// for many at once, and downloads no more than that.
std::vector<std::string> readHeads(std::span<const Object> Objects,
                                   size_t Bytes);

/// Maps all of \p Wanted, downloading it if the cache lacks it. It stays in the
/// cache for as long as a copy of the result lives. Throws if the object is no
/// longer at its version.
SharedBytes pin(const Object &Wanted);

/// Throws ChangedError if a local file has been written to since it was found,
/// which shows through a mapping. One that was moved or replaced has not.
/// Allocates nothing otherwise.
void checkNotRewritten(const Object &Mapped);

/// An object is no longer at the version that the run found.
class ChangedError : public Error {
public:
  using Error::Error;
};

/// Maps the file that \p Convert writes from \p Source, and pins it in the
/// cache likewise. \p Convert runs only if no process has left its result
/// there, so it should pin \p Source itself. \p Recipe must spell all else that
/// the result depends on: the format's version and the reader's options.
SharedBytes pinConverted(const Object &Source, std::string_view Recipe,
                         const std::function<void(File &Out)> &Convert);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_STORE_STORE_H
