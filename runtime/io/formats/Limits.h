/// \file
/// The bounds that keep any data file from exhausting time or memory.

#ifndef INGOT_RUNTIME_IO_FORMATS_LIMITS_H
#define INGOT_RUNTIME_IO_FORMATS_LIMITS_H

#include <cstddef>
#include <cstdint>

/// docs/data.md lists these for users.
namespace ingot::runtime::limits {

inline constexpr size_t NpyHeaderBytes = 1 << 16;
/// One row of a CSV file, with the line breaks in its quotes, or of JSON.
inline constexpr size_t RowBytes = 4 << 20;
inline constexpr size_t Columns = 1 << 16;
/// The lines in which a CSV file's header is looked for.
inline constexpr size_t HeaderLines = 100;
/// The distinct values of one column of categories.
inline constexpr size_t Categories = 1 << 20;
inline constexpr uint64_t Pixels = 1 << 27;
inline constexpr int JpegScans = 500;
/// Objects and lists within one another, in a record of JSON or Parquet.
inline constexpr size_t Nesting = 64;

/// The most that \p Packed bytes of a compressed file may unpack to.
inline constexpr uint64_t Expansion = 250;
inline constexpr uint64_t FreeExpansionBytes = 256 << 20;
constexpr uint64_t unpackedBytes(uint64_t Packed) {
  return FreeExpansionBytes + Expansion * Packed;
}

} // namespace ingot::runtime::limits

#endif // INGOT_RUNTIME_IO_FORMATS_LIMITS_H
