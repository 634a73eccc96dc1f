/// \file
/// Dense arrays as IDX, NPY and token files hold them.

#ifndef INGOT_RUNTIME_IO_FORMATS_ARRAY_H
#define INGOT_RUNTIME_IO_FORMATS_ARRAY_H

#include "runtime/io/formats/DataFile.h"
#include "runtime/support/DataType.h"
#include "runtime/support/File.h"

#include <cstdint>
#include <string>
#include <vector>

namespace ingot::runtime {

struct Array {
  std::string Path;
  DataType Type = DataType::U8;
  std::vector<int64_t> Shape; ///< At least one axis.
  bool BigEndian = false;
  bool FortranOrder = false;
  SharedBytes Elements;

  /// Takes as the elements all that follows the header, which must be just
  /// what Type and Shape call for, unless the file is only a head.
  void attach(const DataFile &File, size_t HeaderBytes);
};

Array parseIdx(const DataFile &File);
Array parseNpy(const DataFile &File);
/// One axis of integers: NPY, a shard of llm.c, or else raw uint16.
Array parseTokens(const DataFile &File);
/// Whether a file of tokens that starts so has no header to give its length.
bool isRawTokens(std::string_view Start);
/// Whether a file that starts so can only be IDX.
bool isIdx(std::string_view Start);

inline constexpr std::string_view NpyMagic = "\x93NUMPY";

} // namespace ingot::runtime

#endif // INGOT_RUNTIME_IO_FORMATS_ARRAY_H
