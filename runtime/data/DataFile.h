/// \file
/// Opening a data file, whatever its format.

#ifndef INGOT_RUNTIME_DATA_DATAFILE_H
#define INGOT_RUNTIME_DATA_DATAFILE_H

#include "runtime/support/File.h"

#include <span>
#include <string>
#include <string_view>

namespace ingot::runtime {

struct DataFile {
  std::string Path;
  SharedBytes Content; ///< Never empty.
};

/// Maps the file, or unpacks it if its content is gzip. Refuses an empty file
/// and the leavings of a failed download. \p OptionNames are the options that
/// the path came from, for the hint when it is missing.
DataFile openDataFile(const std::string &Path,
                      std::span<const std::string> OptionNames = {});

inline constexpr std::string_view ByteOrderMark = "\xef\xbb\xbf";

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_DATA_DATAFILE_H
