/// \file
/// Unpacking gzip, bzip2, xz, zstd and ZIP, each with its own library.

#ifndef INGOT_RUNTIME_IO_FORMATS_COMPRESSION_H
#define INGOT_RUNTIME_IO_FORMATS_COMPRESSION_H

#include "runtime/io/formats/Conversion.h"

namespace ingot::runtime {

/// Whether a file that starts so is a compressed stream.
bool isCompressed(std::string_view Start);
/// Streams that follow one another are joined.
void decompress(const SharedBytes &Packed, const std::string &Path, Sink &To);
/// As much of the content as the first bytes of such a file give.
std::string decompressHead(std::string_view Start);

inline bool isZip(std::string_view Start) {
  return Start.starts_with("PK\3\4");
}
/// Writes an archive's only file or, of several, the array \p Key.
void unzip(const SharedBytes &Archive, const std::string &Path,
           std::string_view Key, Sink &To);

/// Throws if \p Packed bytes have given more than the limit allows.
void checkExpansion(const std::string &Path, uint64_t Packed,
                    uint64_t Unpacked);

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_FORMATS_COMPRESSION_H
