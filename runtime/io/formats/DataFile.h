/// \file
/// Opening a data file, whatever its format.

#ifndef INGOT_RUNTIME_IO_FORMATS_DATAFILE_H
#define INGOT_RUNTIME_IO_FORMATS_DATAFILE_H

#include "runtime/io/formats/Conversion.h"

#include <span>
#include <string>
#include <string_view>

namespace ingot::runtime {

struct DataFile {
  std::string Path;
  SharedBytes Content; ///< Never empty.
  /// Content is only the start of the file: enough to parse a header.
  bool IsHead = false;
  /// If so, the size of all of it, where that is known.
  std::optional<uint64_t> WholeSize = std::nullopt;

  std::optional<uint64_t> size() const {
    return IsHead ? WholeSize : Content.Bytes.size();
  }
};

/// Maps the file or, if it is compressed, its unpacked copy in the cache. \p
/// Key names an array of an NPZ file. Refuses an empty file and the leavings of
/// a failed download.
DataFile openDataFile(const Object &Source, std::string_view Key = "");
/// The same for a path that names one file.
DataFile openDataFile(const std::string &Path);
/// The same for a file known to be compressed, which is not fetched if the
/// cache has it unpacked.
DataFile openPackedFile(const Object &Source, std::string_view Key = "");
/// The same refusals, for \p Content that is at hand and unpacked.
DataFile checkDataFile(const std::string &Path, SharedBytes Content);

/// Whether a file that starts so is compressed, or an archive.
bool isPacked(std::string_view Start);

inline constexpr std::string_view ByteOrderMark = "\xef\xbb\xbf";

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_FORMATS_DATAFILE_H
