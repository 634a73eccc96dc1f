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
};

/// Maps the file or, if its content is gzip, its unpacked copy in the cache.
/// Refuses an empty file and the leavings of a failed download.
DataFile openDataFile(const Object &Source);
/// The same for a path that names one file.
DataFile openDataFile(const std::string &Path);
/// The same for a file known to be gzip, which is not fetched if the cache has
/// it unpacked.
DataFile openPackedFile(const Object &Source);
/// The same refusals, for \p Content that is at hand and unpacked.
DataFile checkDataFile(const std::string &Path, SharedBytes Content);

bool isGzip(std::string_view Start);
void gunzip(const SharedBytes &Packed, const std::string &Path, Sink &To);

inline constexpr std::string_view ByteOrderMark = "\xef\xbb\xbf";

/// As much of the content as the first bytes of a gzip file give.
std::string gunzipHead(std::string_view Start);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_FORMATS_DATAFILE_H
