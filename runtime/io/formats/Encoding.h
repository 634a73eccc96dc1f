/// \file
/// From the bytes of a text file to UTF-8. No encoding is guessed.

#ifndef INGOT_RUNTIME_IO_FORMATS_ENCODING_H
#define INGOT_RUNTIME_IO_FORMATS_ENCODING_H

#include "runtime/io/formats/DataFile.h"

namespace ingot::runtime {

/// \p File itself, or its copy in the cache if a byte-order mark or else
/// \p Encoding says that it is not UTF-8. \p Source is where it came from.
DataFile decodeText(const Object &Source, const DataFile &File,
                    std::string_view Encoding);

/// Throws unless the characters that start in \p Part of \p File are UTF-8, and
/// none is a zero byte.
void checkIsText(const DataFile &File, Range Part);

[[noreturn]] void failNotUtf8(std::string_view Path, std::string_view Text,
                              size_t Offset);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_FORMATS_ENCODING_H
